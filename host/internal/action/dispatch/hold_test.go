package dispatch_test

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

const budget, answerWait = 10 * time.Second, time.Minute

func patient(w *sim.World) {
	w.Terms.Budget, w.Terms.Queue, w.Terms.AnswerWait = budget, budget, answerWait
}

func awaitHeld(w *sim.World, id job.ID) {
	w.T.Helper()
	w.Await("the clocks to stop", func() bool { return w.Job(id).Held() })
}

func TestAWaitForAPersonSpendsNoBudgetOfTheJobOrOfItsParents(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		patient(w)
		w.Terms.ChildWait = budget
		asker := w.Start("asker", sim.Obeys)
		w.Start("top", sim.Obeys)
		w.Start("middle", sim.Obeys)
		var ids []job.ID
		var parent job.ID
		for _, step := range [][2]string{
			{"top", "work 1h"}, {"middle", "work 2s; completed"}, {"asker", "work 4s; ask rm x; work 1h"},
		} {
			req := w.Request(session.Name(step[0]), step[1])
			req.Parent = parent
			parent = w.Send(req)
			ids = append(ids, parent)
		}
		awaitHeld(w, ids[0])
		const waited = 4 * budget
		_, err := w.Waiter.Wait(t.Context(), supervisor.Wait{Jobs: ids, Any: true, For: waited})
		w.Must(err)
		asker.Set(func(s *sim.State) { s.Close(sdk.Allow) })
		for i, ending := range []string{"wall_clock_timeout", "completed", "wall_clock_timeout"} {
			j := w.Ends(ids[i], ending)
			took(w, "the ending", j.Delivered, j.Ended, budget+waited, 2*lookGap)
		}
	})
}

func TestWaitsForAPersonHaveABoundInAllThatASleepDoesNotSpendAndAWaiterApplies(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		patient(w)
		w.Start("a", turns(sim.Obeys, func(turn sim.Turn) { _ = turn.Report(job.Question, "and then?") }))
		id := w.Submit("a", "question which one?")
		awaitHeld(w, id)
		w.Pass(answerWait / 2)
		w.Suspend(time.Hour)
		_, err := w.Jobs.Reply(t.Context(), w.Job(id), []byte("that one"))
		w.Must(err)
		w.Must(w.Supervisor.Ensure(t.Context()))
		asked := loggedAt(w, id, "and then?")
		w.Supervisor.Forbid(errNoSupervisor)
		_, err = w.Waiter.Wait(t.Context(), supervisor.Wait{Jobs: []job.ID{id}, PastQuestions: true})
		w.Must(err)
		j := w.Ends(id, "agent_blocked", "nobody answered within 1m0s: and then?")
		took(w, "the ending", asked, j.Ended, answerWait/2, w.Terms.Grace+lookGap)
	})
}

func TestAJobThatWasStoredWithNoSuchTermSpendsItsBudget(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Budget = budget
		w.Start("a", sim.Obeys)
		j := w.Ends(w.Submit("a", "ask rm x"), "wall_clock_timeout")
		took(w, "the ending", j.Delivered, j.Ended, budget, lookGap)
	})
}

func TestATasksStepWaitsBehindADialogAndTellsOfNothingElse(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		patient(w)
		w.Terms.Stall.IdleAfter = time.Second
		agent := w.Start("t1-creator", sim.Obeys, session.ForBacklog)
		agent.Set(func(s *sim.State) { s.State, s.Detail = sdk.StateBlocked, "Update now?" })
		req := w.Request(agent.Name, "started")
		req.Owner = job.Owner{Kind: job.OfLoop, ID: "loop-1"}
		id := w.Send(req)
		w.Pass(3 * budget)
		agent.Set(func(s *sim.State) { s.State = sdk.StateIdle })
		w.Ends(id, "wall_clock_timeout")
		logged(w, id, "stalled:idle", 1)
		toldOnce(w, "Update now?")
		toldOnce(w, "")
	})
}

func TestASignalledReceiptShowsThatTheAgentTookTheJob(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Start("a", func(turn sim.Turn) {
			turn.Set(func(s *sim.State) { s.State, s.Received = sdk.StateIdle, time.Now().Add(time.Millisecond) })
		})
		w.Ends(w.Submit("a", "anything"), "wall_clock_timeout")
	})
}
