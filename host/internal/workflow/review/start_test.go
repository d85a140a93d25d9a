package review_test

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/host/test/rig/sim"
)

func TestALoopChecksBeforeItSpendsAToken(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, "")
		for why, spoil := range map[string]func(*review.Request){
			"not found":                 func(r *review.Request) { r.Team.Reviewers = []session.Name{"nobody"} },
			"cannot be the person":      func(r *review.Request) { r.Team.Planner = job.Human },
			`"nowhere" names no commit`: func(r *review.Request) { r.Base = "nowhere" },
			"over the limit":            func(r *review.Request) { r.Task = make([]byte, loop.MaxTask+1) },
		} {
			req := c.request
			spoil(&req)
			_, _, err := c.loops.Start(t.Context(), req)
			fails(t, err, why)
		}
		_, err := c.loops.Find(t.Context(), w.Workspace, "")
		fails(t, err, "has no loop")
		jobs, err := w.Registry.Jobs(t.Context(), registry.Everywhere, 10)
		if err != nil || len(jobs) > 0 {
			t.Errorf("got %+v, %v", jobs, err)
		}
	})
}

func TestALoopHoldsItsCheckoutAndItsCreatorUntilItIsCancelled(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, `c:implement:1) echo hold;;`)
		id := c.start()
		c.supervise()
		c.awaitStep("c:implement:1")
		_, _, err := c.loops.Start(t.Context(), c.request)
		fails(t, err, string(id)+" is running")
		if strings.Contains(err.Error(), "use a creator made with") {
			t.Error(err)
		}
		_, err = c.loops.Land(t.Context(), c.loop(id), "b", w.Environ)
		fails(t, err, "only work that has passed")

		l, err := c.loops.Cancel(t.Context(), id)
		w.Must(err)
		if j := w.Job(l.Steps[0].Job); j.Status != job.Cancelled {
			t.Errorf("its job is %s", j.Status)
		}
		w.Ends(w.Submit("c", "free again"), "completed")
		c.start()
	})
}

func TestALoopIsRefusedWhileAResetHoldsAMemberThatItWouldPick(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := newCrew(w, "")
		// For much of a reset its session is not running.
		c.stop("a")
		otherProcess := w.Session("b").Run.Agent
		fence := registry.Fence{Owner: otherProcess, Purpose: "held by a reset"}
		w.Must(w.Registry.Update(t.Context(), func(tx *registry.Tx) error {
			return tx.Raise(t.Context(), registry.SessionFence(w.Workspace, "a"), fence)
		}))
		roster := team.Roster{Registry: w.Registry, Environ: w.Environ}
		start := func(choice team.Choice) error {
			lineup, err := roster.Pick(t.Context(), git.Place{Folder: w.Workspace, Workspace: w.Workspace}, choice)
			w.Must(err)
			c.request.Team = lineup.Team
			_, _, err = c.loops.Start(t.Context(), c.request)
			return err
		}
		fails(t, start(team.Choice{AllReviewers: true}), "held by a reset")
		fails(t, start(team.Choice{}), "held by a reset")
		w.Must(start(team.Choice{Team: loop.Team{Reviewers: []session.Name{"b"}}}))
	})
}
