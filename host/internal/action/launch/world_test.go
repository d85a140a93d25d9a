package launch_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// pause is the longest that a launcher waits between two looks.
const pause = 100 * time.Millisecond

var (
	prompt = sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true}}
	dialog = sdk.Observation{State: sdk.StateBlocked, Detail: "Trust this folder?"}
)

func show(a *sim.Agent, seen sdk.Observation) { a.Set(func(s *sim.State) { s.Observation = seen }) }

// hold makes an agent hold a stored conversation that it has begun itself.
func hold(a *sim.Agent, id sdk.ConversationID) {
	a.Set(func(s *sim.State) { s.Conversation = sdk.Discovery{ID: id, Origin: sdk.OriginHere, Stored: true} })
}

// rewrite changes a session's record, as another command would, and returns it.
func rewrite(w *sim.World, name session.Name, change func(*session.Session)) session.Session {
	w.T.Helper()
	s, err := w.Registry.ChangeSession(w.T.Context(),
		w.Session(name).ID, func(_ *registry.Tx, s *session.Session) error {
			change(s)
			return nil
		})
	w.Must(err)
	return s
}

// pin records the conversation that a session's agent holds now.
func pin(w *sim.World, name session.Name) session.Session {
	w.T.Helper()
	s, err := w.Panes.Pin(w.T.Context(), w.Session(name))
	w.Must(err)
	return s
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("want %q, got: %v", word, err)
		}
	}
}

// wantElapsed checks that the bubble's clock has moved on by some time, and by no more than a pause beyond it.
func wantElapsed(t *testing.T, began time.Time, want time.Duration) {
	t.Helper()
	if took := time.Since(began); took < want || took > want+pause {
		t.Errorf("it took %s, want %s", took, want)
	}
}

// signalled stands in for the signal that follows an exit command which could not be typed.
// A real one would race with the bubble's clock.
type signalled struct {
	*sim.Panes
	agent *sim.Agent
}

func (p signalled) Strike(
	ctx context.Context, s session.Session, last session.Look, keys []sdk.Stroke, fits func(session.Look) bool,
) error {
	err := p.Panes.Strike(ctx, s, last, keys, fits)
	if err != nil {
		p.agent.Die()
	}
	return err
}
