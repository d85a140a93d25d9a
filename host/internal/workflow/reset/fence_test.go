package reset

import (
	"errors"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// team returns two stopped sessions, in a registry that prepare has also written to.
func team(t *testing.T, prepare func(*registry.Tx, session.Session) error) (*Resetter, []session.Session) {
	t.Helper()
	r, err := registry.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	sessions := []session.Session{
		{Workspace: "/w", Name: "first", Status: session.Stopped},
		{Workspace: "/w", Name: "second", Status: session.Stopped},
	}
	err = r.Update(t.Context(), func(tx *registry.Tx) error {
		added := errors.Join(tx.AddSession(t.Context(), &sessions[0]), tx.AddSession(t.Context(), &sessions[1]))
		return errors.Join(added, prepare(tx, sessions[1]))
	})
	if err != nil {
		t.Fatal(err)
	}
	return &Resetter{Registry: r}, sessions
}

func TestOnlyARunningLoopOfTheSessionRefusesTheFence(t *testing.T) {
	for name, c := range map[string]struct {
		workspace string
		reviewer  session.Name
		status    loop.Status
		refused   bool
	}{
		"running":           {"/w", "second", loop.Running, true},
		"paused":            {"/w", "second", loop.Paused, false},
		"other sessions":    {"/w", "third", loop.Running, false},
		"another workspace": {"/x", "second", loop.Running, false},
	} {
		t.Run(name, func(t *testing.T) {
			r, sessions := team(t, func(tx *registry.Tx, _ session.Session) error {
				l := loop.Loop{ID: "loop-1", Workspace: c.workspace, Status: c.status, Team: loop.Team{
					Creator: "maker", Reviewers: []session.Name{c.reviewer},
				}}
				return tx.AddLoop(t.Context(), &l, []byte("task"))
			})
			err := r.fence(t.Context(), sessions)
			if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "running loop loop-1") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAFenceWhoseHolderCannotBeJudgedIsLeftAndNoOtherIsTaken(t *testing.T) {
	holder, err := proc.Self()
	holder.Space = "another namespace"
	if err != nil || holder.Life() != proc.Unknown {
		t.Fatalf("the holder is %v: %v", holder.Life(), err)
	}
	r, sessions := team(t, func(tx *registry.Tx, s session.Session) error {
		return tx.Raise(t.Context(), fenceOf(s), registry.Fence{Owner: holder})
	})
	_, err = r.Run(t.Context(), []Plan{{Session: sessions[0]}, {Session: sessions[1]}}, false)
	if _, fenced := errors.AsType[*registry.FencedError](err); !fenced {
		t.Fatalf("got %v", err)
	}
	for i, want := range []proc.ID{{}, holder} {
		if fence, _, err := r.Registry.Fence(t.Context(), fenceOf(sessions[i])); err != nil || fence.Owner != want {
			t.Errorf("%s is fenced by %+v: %v", sessions[i].Name, fence.Owner, err)
		}
	}
}
