package launch_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
)

// rival returns a live process that plays another mam command, and what ends it.
func rival(w *sim.World) (id proc.ID, end func()) {
	a := w.Start("rival", sim.Obeys)
	return w.Session("rival").Run.Agent, a.Die
}

func resume(w *sim.World) (launch.Resumption, error) {
	_, how, err := w.Sessions.Resume(w.T.Context(), w.Session("a"))
	return how, err
}

func TestAStopWaitsHalfAMinuteForTheCommandThatOwnsTheSession(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		owner, end := rival(w)
		stopOwned := func(name session.Name, takes time.Duration) {
			t.Helper()
			a := w.Start(name, sim.Obeys)
			rewrite(w, name, func(s *session.Session) { s.Status, s.Owner = session.Starting, owner })
			began := time.Now()
			stop(w, a)
			wantElapsed(t, began, takes)
		}
		stopOwned("stuck", 30*time.Second)
		time.AfterFunc(4*time.Second, end)
		stopOwned("killed", 4*time.Second)
	})
}

func TestASessionThatHasAnAgentOrAnOwnerIsNotStartedAgain(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		if how, err := resume(w); how != launch.AlreadyRunning || err != nil {
			t.Errorf("got %q: %v", how, err)
		}

		owner, end := rival(w)
		before := rewrite(w, "a", func(s *session.Session) { s.Status, s.Owner = session.Stopping, owner })
		_, err := resume(w)
		wantError(t, err, fmt.Sprintf("a is stopping in another mam command (pid %d)", owner.PID))
		if _, contended := errors.AsType[launch.ContendedError](err); !contended {
			t.Errorf("a caller cannot tell that it may try again: %v", err)
		}

		end()
		_, err = resume(w)
		wantError(t, err, "the agent of a still runs", "mam stop a")
		if s := w.Session("a"); s.Status != before.Status || s.Run.Agent != before.Run.Agent {
			t.Errorf("got %+v", s)
		}
	})
}

func TestAFenceRefusesAStopAndAResumeWhileItsOwnerLives(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := w.Start("a", sim.Obeys)
		owner, end := rival(w)
		fence := registry.Fence{Owner: owner, Purpose: "a is held"}
		w.Must(w.Registry.Update(t.Context(), func(tx *registry.Tx) error {
			return tx.Raise(t.Context(), registry.SessionFence(w.Workspace, "a"), fence)
		}))
		refusal := fmt.Sprintf("a is held (pid %d)", owner.PID)
		_, err := w.Sessions.Stop(t.Context(), w.Session("a"), "")
		wantError(t, err, refusal)
		_, err = resume(w)
		wantError(t, err, refusal)
		if typed := a.Typed(""); len(typed) > 0 || w.Session("a").Status != session.Running {
			t.Errorf("typed %q into %+v", typed, w.Session("a"))
		}
		end()
		stop(w, a)
	})
}
