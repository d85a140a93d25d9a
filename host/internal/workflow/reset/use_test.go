package reset_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/reset"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// resetter has no purger, so it goes as far as a refusal and no further.
func resetter(w *sim.World) *reset.Resetter {
	current := func(ctx context.Context, s session.Session) session.Session {
		s.Follow(w.Panes.Discover(ctx, []session.Session{s})[0].Discovery, time.Now())
		return s
	}
	return &reset.Resetter{Registry: w.Registry, Sessions: w.Sessions, Jobs: w.Jobs, Current: current}
}

func TestAJobThatComesAfterThePlanRefusesTheWholeReset(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		free := w.Start("free", sim.Obeys)
		w.Start("busy", sim.Obeys)
		agreed := []reset.Plan{{Session: w.Session("free")}, {Session: w.Session("busy")}}
		id := w.Submit("busy", "started; work 10s; completed")
		refused := func() {
			t.Helper()
			outcomes, err := resetter(w).Run(t.Context(), agreed, false)
			if len(outcomes) > 0 || err == nil || !strings.Contains(err.Error(), "open job "+string(id)) {
				t.Fatalf("got %+v: %v", outcomes, err)
			}
		}
		refused()
		w.AwaitEvent(id, "started")
		refused()
		if typed := free.Typed(""); len(typed) > 0 {
			t.Errorf("the free session was sent %q", typed)
		}
		w.Ends(w.Submit("free", "completed"), "completed")
		w.Ends(id, "completed")
	})
}

func TestADeadResetsFenceIsIgnoredAndItsSpecLapsesWithUse(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		killed := w.Start("killed", sim.Obeys)
		fence := registry.Fence{Owner: w.Session("killed").Run.Agent}
		killed.Die()
		unfinished := func() int {
			sessions, err := resetter(w).Unfinished(t.Context(), w.Workspace)
			w.Must(err)
			return len(sessions)
		}
		for name, use := range map[session.Name]func(*sim.Agent){
			"job":    func(a *sim.Agent) { w.Ends(w.Submit(a.Name, "completed"), "completed") },
			"person": func(a *sim.Agent) { a.Set(func(s *sim.State) { s.Conversation.Stored = true }) },
			"resume": func(a *sim.Agent) {
				stopped, err := w.Sessions.Stop(t.Context(), w.Session(a.Name), "")
				w.Must(err)
				if unfinished() != 1 {
					t.Error("a stop is no use of the session, and the reset has lapsed")
				}
				// No agent can be launched here, but by then the resume has taken the session.
				_, _, _ = w.Sessions.Resume(t.Context(), stopped.Session)
			},
		} {
			a := w.Start(name, sim.Obeys)
			a.Set(func(s *sim.State) { s.Conversation = sdk.Discovery{ID: "fresh", Origin: sdk.OriginHere} })
			id := w.Session(name).ID
			spec := registry.Reset{Conversations: []session.Conversation{{ID: "old", Stored: true}}}
			w.Must(w.Registry.Update(t.Context(), func(tx *registry.Tx) error {
				w.Must(tx.Raise(t.Context(), registry.SessionFence(w.Workspace, name), fence))
				return tx.SaveReset(t.Context(), id, spec)
			}))
			before := unfinished()
			use(a)
			if after := unfinished(); before != 1 || after != 0 {
				t.Fatalf("%d unfinished before the %s, and %d after", before, name, after)
			}
		}
	})
}
