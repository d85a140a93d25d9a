package dispatch_test

import (
	"slices"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// inOrder fails the test unless the jobs complete, each delivered after the one before it has ended.
func inOrder(w *sim.World, ids ...job.ID) {
	w.T.Helper()
	var last job.Job
	for _, id := range ids {
		j := w.Ends(id, "completed")
		if j.Delivered.Before(last.Ended) {
			w.T.Errorf("%q was delivered before %q had ended", j.Title, last.Title)
		}
		last = j
	}
}

func TestJobsToOneSessionRunInOrderAndOnlyTheirPointersAreTyped(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		var ids []job.ID
		var pointers []string
		for _, prompt := range []string{"work 2s; completed 0", "completed 1", "work 1s; completed 2", "completed 3"} {
			id := w.Submit("a", prompt)
			ids, pointers = append(ids, id), append(pointers, w.Job(id).PointerLine().Text)
		}
		inOrder(w, ids...)
		if got := agent.Typed(""); !slices.Equal(got, pointers) {
			t.Errorf("typed %q", got)
		}
	})
}

func TestADraftIsNeverDamaged(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Queue = 4 * time.Second
		agent := w.Start("a", sim.Obeys)
		// It begins as a pointer does.
		agent.Set(func(s *sim.State) { s.Box.Text = "Job half a thought" })
		first := w.Ends(w.Submit("a", "completed"), "session_busy", "holds a draft")
		took(w, "the time-out", first.Created, first.Ended, w.Terms.Queue, 0)

		second := w.Submit("a", "completed")
		w.AwaitEvent(second, "holds a draft")
		typed(w, agent, "", 0)
		agent.Set(func(s *sim.State) { s.Box.Text = "" })
		w.Ends(second, "completed")
	})
}

func TestAJobIsNotTypedAtADialog(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Queue = 4 * time.Second
		agent := w.Start("a", sim.Obeys)
		agent.Set(func(s *sim.State) { s.State, s.Detail = sdk.StateBlocked, "Trust this folder?" })
		w.Ends(w.Submit("a", "completed"), "agent_blocked", "waiting at a dialog")
		typed(w, agent, "", 0)
		toldOnce(w, "stalled:blocked Trust this folder?")
	})
}

func TestALostEnterIsRepeatedAndTheLineIsNot(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		agent.Set(func(s *sim.State) { s.LostEnters = 2 })
		w.Ends(w.Submit("a", "completed"), "completed")
		typed(w, agent, "from mam", 1)
		typed(w, agent, string(sdk.KeyEnter), 2)
	})
}
