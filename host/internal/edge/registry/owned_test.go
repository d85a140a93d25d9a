package registry

import (
	"fmt"
	"slices"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
)

func TestAnEventWithNoJobIsKeptToldOnceAndGoesWithItsSession(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	s := session.Session{Workspace: "/w", Name: "a"}
	ofSession, ofLoop := job.Owner{Kind: job.OfSession, ID: "a"}, job.Owner{Kind: job.OfLoop, ID: "a"}
	must(t, r.Update(ctx, func(tx *Tx) error {
		must(t, tx.AddSession(ctx, &s))
		for _, owner := range []job.Owner{ofSession, ofLoop, ofSession} {
			e, err := tx.Note(ctx, "/w", owner, "of the "+string(owner.Kind))
			must(t, err)
			if owner == ofLoop {
				must(t, tx.AddNotice(ctx, need.Notice{Notice: job.Notice{Event: e, Command: "tell"}}))
			}
		}
		return nil
	}))
	logged := func() (lines []string) {
		events, err := r.OwnedEvents(ctx, "/w")
		must(t, err)
		for _, e := range events {
			lines = append(lines, fmt.Sprint(e.Owner.Kind, e.Seq))
		}
		return lines
	}
	if got := logged(); !slices.Equal(got, []string{"session1", "loop1", "session2"}) {
		t.Errorf("logged %q", got)
	}
	if active, err := r.AnyActive(ctx); !active {
		t.Errorf("no supervisor would stay for the notice: %v", err)
	}
	n, _, err := r.TakeNotice(ctx)
	if n.Event.Detail != "of the loop" || n.Command != "tell" {
		t.Errorf("got %+v, %v", n, err)
	}
	if again, taken, err := r.TakeNotice(ctx); taken || err != nil {
		t.Errorf("told again: %+v, %v", again, err)
	}
	must(t, r.Update(ctx, func(tx *Tx) error { return tx.RemoveSession(ctx, s.ID) }))
	if got := logged(); !slices.Equal(got, []string{"loop1"}) {
		t.Errorf("after the session's removal: %q", got)
	}
}
