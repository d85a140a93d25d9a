package task

import (
	"cmp"
	"slices"
)

// Room says what a run may start.
type Room struct {
	// Parallel is how many tasks may have a seat, besides those whose agents wait for a person.
	Parallel int
	// ReturnsOnly lets nothing start but what the merge queue has sent back.
	ReturnsOnly bool
	// QueuePaused is set while the merge queue waits for a person. Otherwise a long queue holds back new work, which
	// would only go stale in it.
	QueuePaused bool
	// Unstaffed, if set, reports whether the accounts of all the agents that a task needs next are out.
	Unstaffed func(Task) bool
}

// mostStuck is how many tasks may wait for a person, and how many for an agent, before no more are begun. Each of the
// first keeps its checkouts and sessions, and the work of all of them goes stale.
const mostStuck = 8

// Start is a task to start, and the number of its seat.
type Start struct {
	ID   ID
	Seat int
}

// Starts returns what to start now. Work that the queue has sent back goes first, then what has waited for an agent,
// then the lowest priority, then the task with the longest chain behind it, and then the oldest.
func (b *Board) Starts(room Room) []Start {
	var ready []int
	taken, queued, away, unstaffed := map[int]bool{}, 0, 0, 0
	for i := range b.tasks {
		t := &b.tasks[i]
		if t.Status == Merging {
			queued++
		}
		if t.Seat.Away {
			away++
		}
		switch {
		case t.Seat.Taken():
			taken[t.Seat.Number] = true
		case !t.Status.Pending() || b.settle(*t).Status != Ready:
		case room.Unstaffed == nil || !room.Unstaffed(*t):
			ready = append(ready, i)
		case t.Awaits != "":
			unstaffed++
		}
	}
	crowded := queued > room.Parallel && !room.QueuePaused || unstaffed >= max(mostStuck, room.Parallel)
	ready = slices.DeleteFunc(ready, func(i int) bool {
		t := &b.tasks[i]
		return !t.Returned && (room.ReturnsOnly || crowded && t.Awaits == "")
	})
	free := room.Parallel + min(away, mostStuck) - len(taken)
	if free <= 0 || len(ready) == 0 {
		return nil
	}
	heights, _ := b.heights() // no cycle is ever stored
	slices.SortFunc(ready, func(i, j int) int {
		x, y := &b.tasks[i], &b.tasks[j]
		return cmp.Or(first(x.Returned, y.Returned), first(x.Awaits != "", y.Awaits != ""),
			cmp.Compare(x.Priority, y.Priority), heights[j]-heights[i], i-j)
	})
	var starts []Start
	seat := 1
	for _, i := range ready[:min(free, len(ready))] {
		for taken[seat] {
			seat++
		}
		taken[seat] = true
		starts = append(starts, Start{b.tasks[i].ID, seat})
	}
	return starts
}

// first orders what is true before what is false.
func first(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}

// NextToMerge returns the head of the merge queue, if it has one: a merge or revert that was cut short, then the work
// that was sent back most often, then the lowest priority, and then what has waited longest.
func (b *Board) NextToMerge() (Task, bool) {
	var queue []Task
	for i := range b.tasks {
		if b.tasks[i].Status == Merging || b.tasks[i].Intent.Commit != "" {
			queue = append(queue, b.tasks[i])
		}
	}
	slices.SortStableFunc(queue, func(x, y Task) int {
		return cmp.Or(first(x.Intent.Commit != "", y.Intent.Commit != ""), y.Returns-x.Returns,
			cmp.Compare(x.Priority, y.Priority), x.Changed.Compare(y.Changed))
	})
	for _, t := range queue {
		if _, yields := b.yieldsTo(t); !yields {
			return t, true
		}
	}
	return Task{}, false
}

// yieldsTo returns a task that is resolving a conflict in a file that t changes. Were t to merge meanwhile, that
// resolution would conflict again, and so on for as long as others keep coming.
func (b *Board) yieldsTo(t Task) (ID, bool) {
	if t.Intent.Commit != "" {
		return 0, false
	}
	changes := func(path string) bool { return slices.Contains(t.Files, path) }
	for i := range b.tasks {
		other := &b.tasks[i]
		resolving := other.Status.InRounds() || other.Status.Pending() && other.Returned
		if resolving && slices.ContainsFunc(other.Contested, changes) {
			return other.ID, true
		}
	}
	return 0, false
}
