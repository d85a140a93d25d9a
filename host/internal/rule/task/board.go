package task

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// Board is a workspace's tasks. The zero board is empty.
type Board struct {
	// Revision is that of the latest change that the board has.
	Revision int64
	// Cleaned is what is known of the tasks that have been removed.
	Cleaned Cleaned
	// tasks is in the order of the ids.
	tasks []Task
}

// Cleaned outlasts the tasks that `mam clean` has removed.
type Cleaned struct {
	// Times counts the removals.
	Times int64
	// Lost are the tasks that went without being merged, in order.
	Lost []ID
}

func (b *Board) index(id ID) (int, bool) {
	// A search that compared whole tasks would copy each.
	i := sort.Search(len(b.tasks), func(i int) bool { return b.tasks[i].ID >= id })
	return i, i < len(b.tasks) && b.tasks[i].ID == id
}

// Put adds a task, or replaces it.
func (b *Board) Put(t Task) {
	if i, there := b.index(t.ID); there {
		b.tasks[i] = t
	} else {
		b.tasks = slices.Insert(b.tasks, i, t)
	}
}

// Grow makes room for more tasks. Grown one by one, a large board would be copied several times over.
func (b *Board) Grow(tasks int) { b.tasks = slices.Grow(b.tasks, tasks) }

// Len counts the tasks.
func (b *Board) Len() int { return len(b.tasks) }

// Get returns a task, as ready or waiting if it is due to be done.
func (b *Board) Get(id ID) (Task, error) {
	i, there := b.index(id)
	if !there {
		return Task{}, fmt.Errorf("this workspace has no task %s: see `mam task list --all`", id)
	}
	return b.settle(b.tasks[i]), nil
}

// All yields each task as Get would, in the order of the ids.
func (b *Board) All() iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for i := range b.tasks {
			if !yield(b.settle(b.tasks[i])) {
				return
			}
		}
	}
}

// statusOf also knows a task that has been cleaned away, as merged or as cancelled.
func (b *Board) statusOf(id ID) Status {
	if i, there := b.index(id); there {
		return b.tasks[i].Status
	}
	if _, lost := slices.BinarySearch(b.Cleaned.Lost, id); lost {
		return Cancelled
	}
	return Merged
}

func (b *Board) settle(t Task) Task {
	if !t.Status.Pending() {
		return t
	}
	t.Status = Ready
	if slices.ContainsFunc(t.After, func(id ID) bool { return b.statusOf(id) != Merged }) {
		t.Status = Waiting
	}
	return t
}

// Explain says what a task is doing, or why it is not and what to type.
func (b *Board) Explain(t Task) string {
	switch t.Status {
	case Waiting:
		return b.explainWait(t)
	case Failed, Cancelled:
		kept := ""
		if t.Work.Ref != "" {
			kept = fmt.Sprintf(" Its work is in %s (`mam task diff %s`).", t.Work.Ref, t.ID)
		}
		return fmt.Sprintf("%s.%s To try again: mam task retry %s", strings.TrimSuffix(t.Detail, "."), kept, t.ID)
	case Merging:
		if other, yields := b.yieldsTo(t); yields {
			return fmt.Sprintf("after %s, which is resolving a conflict in the same files", other)
		}
	default:
	}
	return t.Detail
}

func (b *Board) explainWait(t Task) string {
	var open []ID
	for _, id := range t.After {
		i, there := b.index(id)
		switch status := b.statusOf(id); {
		case status.Lost() && !there:
			return fmt.Sprintf("after %s, which was cleaned away unmerged: `mam task edit %s --not-after %[1]s`",
				id, t.ID)
		case status == Failed && b.tasks[i].Commit != "":
			return fmt.Sprintf("after %s, whose rework has failed: `mam task retry %[1]s`, or `mam task cancel %[1]s` "+
				"to keep it as it merged", id)
		case status.Lost():
			return fmt.Sprintf("after %s, which is %s: `mam task retry %[1]s`, "+
				"or `mam task edit %[3]s --not-after %[1]s`",
				id, status, t.ID)
		case status != Merged:
			open = append(open, id)
		}
	}
	return "after " + Join(open, ", ")
}

// CheckCycles refuses tasks that wait for each other, and names them.
func (b *Board) CheckCycles() error {
	_, cycle := b.heights()
	if cycle == nil {
		return nil
	}
	return fmt.Errorf("these tasks would wait for each other for ever: %s", Join(cycle, " after "))
}

// heights returns, by index, the longest chain of unmerged tasks that come after each, or else a cycle.
func (b *Board) heights() (heights []int, cycle []ID) {
	heights = make([]int, len(b.tasks))
	// dependents counts those whose height is still to be passed on.
	dependents := make([]int, len(b.tasks))
	for i := range b.tasks {
		for before := range b.before(i) {
			dependents[before]++
		}
	}
	var known []int
	for i, n := range dependents {
		if n == 0 {
			known = append(known, i)
		}
	}
	for next := 0; next < len(known); next++ {
		for before := range b.before(known[next]) {
			heights[before] = max(heights[before], heights[known[next]]+1)
			dependents[before]--
			if dependents[before] == 0 {
				known = append(known, before)
			}
		}
	}
	if len(known) == len(b.tasks) {
		return heights, nil
	}
	return nil, b.cycleAmong(dependents)
}

// before yields the indexes of what an unmerged task comes after.
func (b *Board) before(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if b.tasks[i].Status == Merged {
			return
		}
		for _, id := range b.tasks[i].After {
			if before, there := b.index(id); there && !yield(before) {
				return
			}
		}
	}
}

// cycleAmong follows the tasks that still have dependents, of which each has another as one, until one repeats.
func (b *Board) cycleAmong(dependents []int) []ID {
	dependent, at := map[int]int{}, 0
	for i, n := range dependents {
		if n == 0 {
			continue
		}
		at = i
		for before := range b.before(i) {
			dependent[before] = i
		}
	}
	var path []ID
	place := map[int]int{}
	for ; place[at] == 0; at = dependent[at] {
		path = append(path, b.tasks[at].ID)
		place[at] = len(path)
	}
	cycle := slices.Concat(path[place[at]-1:], []ID{b.tasks[at].ID})
	slices.Reverse(cycle)
	return cycle
}

// Outcome is how a backlog stands as a whole.
type Outcome int

// The outcomes, from the best.
const (
	// Done leaves nothing but what is held, or waits for that.
	Done Outcome = iota
	// Short has a task that failed, or that waits for a lost one.
	Short
	// Open has a task that is under way, ready or paused.
	Open
)

// Outcome returns the worst that holds.
func (b *Board) Outcome() Outcome {
	outcome := Done
	lost := func(id ID) bool { return b.statusOf(id).Lost() }
	for t := range b.All() {
		switch {
		case t.Status.UnderWay(), t.Status == Ready, t.Status == Paused:
			return Open
		case t.Status == Failed, t.Status == Waiting && slices.ContainsFunc(t.After, lost):
			outcome = Short
		}
	}
	return outcome
}

// Seated returns the tasks that have a seat.
func (b *Board) Seated() []Task {
	var seated []Task
	for i := range b.tasks {
		if b.tasks[i].Seat.Taken() {
			seated = append(seated, b.tasks[i])
		}
	}
	return seated
}

// With lists the tasks that have a status.
func (b *Board) With(status Status) []ID {
	var ids []ID
	for t := range b.All() {
		if t.Status == status {
			ids = append(ids, t.ID)
		}
	}
	return ids
}
