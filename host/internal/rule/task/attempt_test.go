package task_test

import (
	"errors"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

func TestOnlyTheReleaseOfAPauseAcceptsAChangeToProtectedPaths(t *testing.T) {
	var x task.Task
	x.Guard([]string{"mam.yaml"}, "first")
	if err := errors.Join(x.Hold(), x.Release()); err != nil || x.Accepted != "" {
		t.Fatalf("the end of a hold has accepted %q: %v", x.Accepted, err)
	}
	x.Guard([]string{"mam.yaml"}, "second")
	if err := x.Release(); err != nil || x.Accepted != "second" || x.Status != task.Merging {
		t.Fatalf("it is %s, with %q accepted: %v", x.Status, x.Accepted, err)
	}
}

func TestATaskThatLosesItsSeatInMidRoundIsDueAgain(t *testing.T) {
	x := task.Task{Status: task.Reviewing, Seat: task.Seat{Number: 1}}
	x.Vacate(task.Work{}, "")
	if !x.Status.Pending() || x.Seat.Taken() {
		t.Errorf("it is %s, at %+v", x.Status, x.Seat)
	}
}

func TestATaskWhoseBranchIsMovingCannotBeTakenBack(t *testing.T) {
	x := task.Task{Status: task.Merging}
	x.Intent.Commit = "abc"
	if x.Hold() == nil || x.Cancel("") == nil || x.Retry() == nil || x.Editable() == nil || x.Status != task.Merging {
		t.Errorf("it is %s", x.Status)
	}
}

func TestSetbacksAndReturnsHaveBoundsOfTheirOwn(t *testing.T) {
	var troubled, returned task.Task
	for range task.MaxSetbacks {
		if !troubled.SetBack("a full disk") {
			t.Fatalf("given up after %d", troubled.Setbacks)
		}
	}
	for range task.MaxReturns {
		if !returned.Return("a conflict", []string{"a"}) {
			t.Fatalf("given up after %d", returned.Returns)
		}
	}
	if troubled.SetBack("a full disk") || troubled.Status != task.Failed {
		t.Errorf("after one more setback it is %s", troubled.Status)
	}
	if returned.Return("a conflict", nil) || returned.Status != task.Failed {
		t.Errorf("after one more return it is %s", returned.Status)
	}
}

func TestOnlyADisputeOrAPersonsCancelPausesATask(t *testing.T) {
	for _, c := range []struct {
		phase  loop.Phase
		ending job.Ending
		want   task.Status
	}{
		{loop.AwaitingRuling, job.Ending{Status: job.Completed}, task.Paused},
		{loop.Stepping, job.Cancellation("on request"), task.Paused},
		{loop.Stepping, job.Ending{Status: job.Error, By: job.ByAgent}, task.Failed},
		{loop.Stepping, job.Because(job.AgentBlocked, ""), task.Failed},
	} {
		var x task.Task
		x.Interrupted(loop.Loop{Phase: c.phase}, c.ending)
		if x.Status != c.want {
			t.Errorf("%+v: it is %s", c, x.Status)
		}
	}
}

func TestAGateOfManyLinesStaysOneTrailer(t *testing.T) {
	x := task.Task{ID: 3, Title: "Add tabs", Attempt: task.Attempt{Creator: "a", Reviewer: "b"}}
	const want = "Add tabs\n\nMam-Task: t3\nMam-Creator: a\nMam-Reviewer: b\nMam-Gate: "
	for gate, trailer := range map[string]string{"": "none", "make\nMam-Task: t9": "make Mam-Task: t9"} {
		if got := x.Message(gate); got != want+trailer {
			t.Errorf("got %q", got)
		}
	}
}
