package answer_test

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
)

func (p person) update(change func(*registry.Tx) error) {
	p.T.Helper()
	p.Must(p.Registry.Update(p.T.Context(), change))
}

func (p person) saveRun(queueNeed string) {
	p.T.Helper()
	run := task.Run{Stage: task.Running, Plan: task.Plan{Terms: p.Terms}, QueueNeed: queueNeed}
	p.update(func(tx *registry.Tx) error { return tx.SaveBacklog(p.T.Context(), p.Workspace, task.Backlog{Run: run}) })
}

func (p person) task() task.Task {
	p.T.Helper()
	t, err := p.Registry.Task(p.T.Context(), p.Workspace, 1)
	p.Must(err)
	return t
}

func (p person) changeTask(change func(*task.Task)) {
	p.T.Helper()
	t := p.task()
	change(&t)
	p.update(func(tx *registry.Tx) error { return tx.SaveTask(p.T.Context(), &t) })
}

func (p person) taskIs(status task.Status, accepted string) {
	p.T.Helper()
	if t := p.task(); t.Status != status || t.Accepted != accepted {
		p.T.Errorf("got %+v, want it %s with %q accepted", t, status, accepted)
	}
}

func TestATasksNeedsAreTiedToWhatItHasPausedOn(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		p.saveRun("")
		rounds := loop.Loop{
			ID: "loop-1", Workspace: p.Workspace, Task: "t1", Status: loop.Paused, Phase: loop.AwaitingRuling,
			Rounds: []loop.Round{{}}, MaxRounds: 3,
		}
		p.update(func(tx *registry.Tx) error {
			return tx.AddTask(t.Context(), &task.Task{Workspace: p.Workspace, Status: task.Merging}, task.Spec{})
		})
		p.changeTask(func(t *task.Task) { t.Guard([]string{"Makefile"}, "first diff") })
		p.changeTask(func(t *task.Task) { t.Guard([]string{"Makefile"}, "second diff") })
		p.isRefused(1, "allow", "has been answered")
		p.Must(p.answer(2, "allow"))
		p.taskIs(task.Merging, "second diff")

		p.changeTask(func(t *task.Task) { t.Guard([]string{"Makefile"}, "third diff") })
		p.Must(p.answer(3, "deny"))
		p.taskIs(task.Cancelled, "second diff")

		p.changeTask(func(t *task.Task) { t.Attempt = task.Attempt{}; t.Fail("it did not pass") })
		p.Must(p.answer(4, "Retry"))
		p.taskIs(task.Waiting, "")

		p.update(func(tx *registry.Tx) error { return tx.AddLoop(t.Context(), &rounds, []byte("it")) })
		p.changeTask(func(t *task.Task) { t.Loop, t.Status = rounds.ID, task.Paused })
		if err := p.answer(5, "cancel"); err == nil {
			t.Error("a choice of another pause was taken for a ruling")
		}
		p.Must(p.answer(5, "cancel that"))
		p.taskIs(task.Waiting, "")
		if l, err := p.Registry.Loop(t.Context(), rounds.ID); len(l.Rulings) != 1 || l.Rulings[0] != "cancel that" {
			t.Errorf("got %+v, %v", l, err)
		}
		p.wasTold("mam answer n1 allow", "mam answer n2 allow", "mam answer n3 allow", "mam answer n4 retry",
			`mam answer n5 "..."`)
	})
}

func TestAPausedLoopIsResumedOrCancelledOnce(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		p.Start("c", nil)
		l := loop.Loop{
			ID: "loop-1", Workspace: p.Workspace, Status: loop.Paused, Rounds: []loop.Round{{}}, MaxRounds: 3,
			Team: loop.Team{Creator: "c"},
		}
		p.update(func(tx *registry.Tx) error { return tx.AddLoop(t.Context(), &l, []byte("it")) })
		p.Must(p.answer(1, need.Resume))
		p.isRefused(1, need.Cancel, "has been answered")
		l, err := p.Registry.Loop(t.Context(), l.ID)
		if err != nil || l.Status != loop.Running {
			t.Fatalf("got %+v, %v", l, err)
		}
		l.Pause("again")
		p.update(func(tx *registry.Tx) error { return tx.SaveLoop(t.Context(), &l) })
		p.Must(p.answer(2, need.Cancel))
		if l, err := p.Registry.Loop(t.Context(), l.ID); l.Status != loop.Cancelled || len(p.needs()) > 0 {
			t.Errorf("got %+v, %v", l, err)
		}
	})
}

func TestARunsNeedThatComesBackIsToldAgainOnlyAfterAWhileOrAnAnswer(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		relapse := func(after time.Duration) {
			p.saveRun("")
			p.isRefused(1, need.Retry, "needs no answer")
			p.Pass(after)
			p.saveRun("the branch is checked out")
		}
		p.saveRun("the branch is checked out")
		relapse(time.Minute)
		p.await(1)
		relapse(time.Hour)
		p.Must(p.answer(2, need.Retry))
		if b, err := p.Registry.Backlog(t.Context(), p.Workspace); b.Run.Nudges != 1 {
			t.Errorf("got %+v, %v", b.Run, err)
		}
		relapse(time.Second)
		p.wasTold("mam answer n1 retry", "mam answer n2 retry", "mam answer n3 retry")
	})
}
