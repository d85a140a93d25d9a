package task_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
)

// boardOf numbers tasks from one.
func boardOf(tasks ...task.Task) *task.Board {
	board := new(task.Board)
	for i, t := range slices.Backward(tasks) {
		t.ID, t.Status = task.ID(i+1), cmp.Or(t.Status, task.Waiting)
		board.Put(t)
	}
	return board
}

func after(ids ...task.ID) task.Task { return task.Task{After: ids} }

func is(status task.Status) task.Task { return task.Task{Status: status} }

func TestATaskIsReadyOnceAllThatItComesAfterIsMergedOrCleanedAway(t *testing.T) {
	board := boardOf(is(task.Merged), is(task.Merging), after(1), after(1, 2), after(99))
	if ready := board.With(task.Ready); !slices.Equal(ready, []task.ID{3, 5}) {
		t.Errorf("ready: %v", ready)
	}
	if waiting, _ := board.Get(4); board.Explain(waiting) != "after t2" {
		t.Errorf("t4 is %s", board.Explain(waiting))
	}
}

func TestTheOutcomeIsTheWorstThatHolds(t *testing.T) {
	for name, c := range map[string]struct {
		board *task.Board
		want  task.Outcome
	}{
		"no tasks":               {boardOf(), task.Done},
		"held, and after it":     {boardOf(is(task.Held), after(1)), task.Done},
		"cancelled alone":        {boardOf(is(task.Cancelled), is(task.Reverted)), task.Done},
		"failed":                 {boardOf(is(task.Merged), is(task.Failed)), task.Short},
		"after a cancelled one":  {boardOf(is(task.Cancelled), after(1)), task.Short},
		"after a reverted one":   {boardOf(is(task.Reverted), after(1)), task.Short},
		"failed, and one ready":  {boardOf(is(task.Failed), after()), task.Open},
		"failed, and one paused": {boardOf(is(task.Failed), is(task.Paused)), task.Open},
		"in the queue":           {boardOf(is(task.Merging)), task.Open},
	} {
		if got := c.board.Outcome(); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestACycleIsNamedWithoutWhatOnlyHangsOnIt(t *testing.T) {
	err := boardOf(after(), after(1, 4), after(2), after(3), after(4)).CheckCycles()
	if err == nil || !strings.HasSuffix(err.Error(), ": t4 after t3 after t2 after t4") {
		t.Errorf("got %v", err)
	}
	if err := boardOf(after(1)).CheckCycles(); err == nil || !strings.HasSuffix(err.Error(), ": t1 after t1") {
		t.Errorf("got %v", err)
	}
	if err := boardOf(after(), after(1), after(1), after(2, 3)).CheckCycles(); err != nil {
		t.Errorf("a diamond: %v", err)
	}
}

func TestReturnedWorkStartsFirstThenTheUrgentThenTheLongestChain(t *testing.T) {
	returned := task.Task{Priority: 9, Attempt: task.Attempt{Returned: true}}
	seated := task.Task{Status: task.Working, Seat: task.Seat{Number: 2}}
	board := boardOf(after(), after(), after(2), task.Task{Priority: -1}, returned, seated, is(task.Held))
	want := []task.Start{{ID: 5, Seat: 1}, {ID: 4, Seat: 3}, {ID: 2, Seat: 4}, {ID: 1, Seat: 5}}
	for room, want := range map[*task.Room][]task.Start{
		{Parallel: 9}: want, {Parallel: 3}: want[:2], {Parallel: 1}: nil, {Parallel: 9, ReturnsOnly: true}: want[:1],
	} {
		if got := board.Starts(*room); !slices.Equal(got, want) {
			t.Errorf("%+v: %v, want %v", room, got, want)
		}
	}
}

func TestALongQueueHoldsBackNewWorkUnlessItWaitsForAPerson(t *testing.T) {
	board := boardOf(is(task.Merging), is(task.Merging), after())
	if starts := board.Starts(task.Room{Parallel: 1}); len(starts) != 0 {
		t.Errorf("started %v", starts)
	}
	if starts := board.Starts(task.Room{Parallel: 1, QueuePaused: true}); len(starts) != 1 {
		t.Errorf("started %v", starts)
	}
}

func TestTheQueueKeepsAContestedFileForTheTaskThatIsResolvingIt(t *testing.T) {
	changing := func(file string) task.Task {
		return task.Task{Status: task.Merging, Attempt: task.Attempt{Files: []string{file}}}
	}
	resolving := task.Task{Status: task.Working, Attempt: task.Attempt{Contested: []string{"a"}, Returns: 1}}
	if next, _ := boardOf(changing("a"), changing("b"), resolving).NextToMerge(); next.ID != 2 {
		t.Errorf("next is %s", next.ID)
	}
	for status, want := range map[task.Status]task.ID{task.Merging: 2, task.Paused: 1, task.Held: 1, task.Failed: 1} {
		resolving.Status = status
		if next, _ := boardOf(changing("a"), resolving).NextToMerge(); next.ID != want {
			t.Errorf("beside one that is %s, next is %s", status, next.ID)
		}
	}
}
