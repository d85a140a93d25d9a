package dispatch_test

import (
	"context"
	"testing"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
)

func TestAJobGoesToAPaneOnceAndTheNextWaitsItsTurn(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		first := w.Submit("a", "started; work 30s; completed one")
		second := w.Submit("a", "completed two")
		ended, next := w.Ends(first, "completed: one"), w.Ends(second, "completed: two")
		if next.Delivered.Before(ended.Ended) || w.Text(second, registry.Result) != "two" {
			t.Errorf("the first ended at %s, and the second was delivered at %s", ended.Ended, next.Delivered)
		}
		if typed := agent.Typed(""); len(typed) != 2 {
			t.Errorf("typed %q", typed)
		}
	})
}

// pigeon is a route that the dispatcher has never heard of.
type pigeon struct {
	dispatch.Blind
	jobs *dispatch.Dispatcher
}

func (pigeon) Address(_ context.Context, _ registry.View, _ dispatch.Request, j *job.Job) error {
	j.Agent = "pigeon"
	return nil
}

func (p pigeon) Submit(ctx context.Context, req dispatch.Request) (job.Job, error) {
	return p.jobs.SubmitHere(ctx, req)
}

func (p pigeon) Tend(ctx context.Context, j job.Job, _ time.Duration) (job.Job, error) {
	if j.Stage() != job.Queued {
		return j, nil
	}
	return p.jobs.HandOver(ctx, j, proc.ID{})
}

func TestARouteAddsOnlyTheCarryingAndGetsTheMailboxAndTheClocks(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Jobs.AddRoute(job.ToPerson, pigeon{jobs: w.Jobs})
		answered, lost := w.Submit(job.Human, "fly"), w.Submit(job.Human, "fly")
		w.AwaitEvent(answered, "delivered")
		w.Must(sim.Report(w.Job(answered), job.Done, "home"))
		if j := w.Ends(answered, "completed: home"); j.Agent != "pigeon" {
			t.Errorf("it went by %s", j.Agent)
		}
		if j := w.Ends(lost, "wall_clock_timeout"); j.Ended.Sub(j.Delivered) != w.Terms.Budget {
			t.Errorf("it ended after %s", j.Ended.Sub(j.Delivered))
		}
	})
}
