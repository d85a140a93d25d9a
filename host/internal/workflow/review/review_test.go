package review_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
)

func TestALoopWorksInACheckoutAndAtDesksThatBelongToNoSession(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, `
			c:*) echo work > ~/lent/new;;
			*) grep -q work "$checkout/new" && echo "$checkout" && echo '[VERDICT: PASS]';;`)
		home := filepath.Dir(w.Workspace)
		c.sh("git worktree add -q ~/lent; mkdir ~/lent/deep ~/desk-a ~/desk-b")
		c.request.Folder = home + "/lent/deep"
		c.request.Team.Reviewers = []session.Name{"a", "b"}
		c.loops.Desk = func(_ context.Context, _ loop.Loop, reviewer session.Name) (string, error) {
			return home + "/desk-" + string(reviewer), nil
		}
		lent := c.start()

		// It leaves the creator's own checkout free for another loop.
		c.request.Folder = w.Workspace
		_, err := c.loops.Cancel(t.Context(), c.start())
		w.Must(err)

		l := c.comesTo(lent, loop.Passed)
		if l.Checkout != home+"/lent" || len(l.Steps) != 3 {
			t.Fatalf("%+v", l)
		}
		for _, s := range l.Steps[1:] {
			if report := c.sh("cat " + s.Report()); !strings.Contains(report, home+"/desk-"+string(s.To)+"/") {
				t.Errorf("%s reported %q", s.To, report)
			}
		}
		_, err = c.loops.Land(t.Context(), l, "landed", w.Environ)
		w.Must(err)
		c.prints("git diff --name-only main landed; git status --porcelain", "new")
		c.prints("find ~/desk-a ~/desk-b -path '*/review/*'; git worktree list | grep -c .", "2")
	})
}

func TestAVerdictCountsOnlyForTheFrozenTree(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, `
			c:*) touch new;;
			a:review:1) echo mine > "$checkout/tracked"; echo '[VERDICT: PASS]';;
			b:review:1) echo meddled >> tracked; echo '[VERDICT: PASS]';;
			b:review:2) echo '[VERDICT: PASS]';;`)
		c.request.MaxRounds = 1
		id := c.start()
		if l := c.comesTo(id, loop.Paused, "void, since it changed tracked"); !l.WaitsOnReviewer() {
			t.Error("no other reviewer is offered as a way on")
		}
		c.resume(id, loop.Resumption{Reviewers: []session.Name{"b"}})
		c.comesTo(id, loop.NotPassed, "changed after it was frozen")
		c.resume(id, loop.Resumption{MaxRounds: 2})
		c.comesTo(id, loop.Passed)
		c.took("c:implement:1", "a:review:1", "a:review:1", "b:review:1", "b:review:2")
	})
}

func TestJobsThatALoopHasDroppedEndAlthoughTheCommandWasKilled(t *testing.T) {
	t.Parallel()
	for reason, test := range map[string]struct {
		cases, held string
		steer       func(*loop.Loop) error
	}{
		"its loop was cancelled": {
			cases: `c:*) echo hold;;`, held: "c:implement:1",
			steer: func(l *loop.Loop) error { return l.Cancel("cancelled on request") },
		},
		"another reviewer has taken over": {
			cases: `c:*) touch new;; *) echo hold;;`, held: "a:review:1",
			steer: func(l *loop.Loop) error { return l.Resume(loop.Resumption{Reviewers: []session.Name{"b"}}) },
		},
	} {
		t.Run(reason, func(t *testing.T) {
			sim.Run(t, func(t *testing.T, w *sim.World) {
				c := newCrew(w, test.cases)
				id := c.start()
				c.supervise()
				c.awaitStep(test.held)
				l := c.loop(id)
				dropped := l.Steps[len(l.Steps)-1].Job

				// This is all that the command has done if it dies after its transaction.
				w.Must(test.steer(&l))
				w.Must(w.Registry.Update(t.Context(), func(tx *registry.Tx) error {
					return tx.SaveLoop(t.Context(), &l)
				}))
				w.Ends(dropped, string(job.Cancelled), reason)
			})
		})
	}
}

func TestALoopThatPausesBeforeItsFirstJobIsToldOfAlthoughTheSupervisorIsKilled(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, "")
		c.request.Terms.Notify = "cat >> ~/told"
		id := c.start()
		c.stop("c")

		// The first supervisor pauses the loop, and is killed before it has told anyone.
		announce := w.Supervisor.Announce
		w.Supervisor.Announce = func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		}
		if l := c.comesTo(id, loop.Paused, "mam resume c"); l.Steps[0].Job != "" {
			t.Fatalf("it has a job: %+v", l.Steps)
		}
		w.Supervisor.Kill()

		// The next command starts another only if something is left to do.
		needed, err := w.Registry.AnyActive(t.Context())
		if err != nil || !needed {
			t.Fatalf("nothing calls for a supervisor (error: %v)", err)
		}
		w.Supervisor.Announce = announce
		c.supervise()
		w.Pass(10 * time.Second)
		news := string(id) + " is paused"
		c.prints("grep -c '"+news+"' ~/told", "1")
		if shown := w.Panes.Told(news); len(shown) != 1 {
			t.Errorf("the multiplexer showed %q", w.Panes.Told(""))
		}
	})
}

func TestADiffThatAKillLeftHalfWrittenGoesWithTheLoopsFolder(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		c := newCrew(w, `
			c:*) touch new;;
			*) touch "$checkout/../.draft-0123456789abcdef"; echo '[VERDICT: PASS]';;`)
		c.comesTo(c.start(), loop.Passed)
		c.prints("find .mam/review -mindepth 1", "")
	})
}
