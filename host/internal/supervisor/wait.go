package supervisor

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// Wait is a wait for some jobs.
type Wait struct {
	Jobs []job.ID
	// Any ends the wait with the first job that ends.
	Any bool
	// PastQuestions goes on waiting while an agent waits for a reply.
	PastQuestions bool
	// For bounds the wait, unless it is zero.
	For time.Duration
	// Event is given every event of the jobs' logs, once and in order. It may be nil.
	Event func(job.Job, job.Event)
}

// Waiter waits for jobs, and depends on no supervisor to get an answer.
type Waiter struct {
	Starter
	Registry *registry.Registry
	Jobs     StandIn
	Log      hclog.Logger
}

// StandIn is what a waiter needs of a dispatcher, to do what a supervisor has not.
type StandIn interface {
	Collect(ctx context.Context, j job.Job) (job.Job, error)
	Settle(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error)
	Validate(ctx context.Context, j job.Job) (job.Job, error)
}

// Wait returns the jobs as they stand when the wait is over. Ending it early cancels nothing.
func (w Waiter) Wait(ctx context.Context, wait Wait) ([]job.Job, error) {
	v := vigil{Waiter: w, wait: wait, jobs: map[job.ID]job.Job{}, running: map[job.ID]bool{}}
	err := w.follow(ctx, wait.For, func(routine bool) (bool, error) {
		err := v.refresh(ctx, routine)
		return v.over(), err
	}, func() bool { return len(v.running) > 0 })
	jobs := make([]job.Job, len(wait.Jobs))
	for i, id := range wait.Jobs {
		jobs[i] = v.jobs[id]
	}
	return jobs, err
}

// vigil is what a wait has seen. A refresh costs as much as has changed, however many jobs are queued.
type vigil struct {
	Waiter
	wait     Wait
	revision registry.Revision
	jobs     map[job.ID]job.Job
	running  map[job.ID]bool
	// ended and asking count those of the jobs.
	ended, asking int
}

func (v *vigil) over() bool {
	return v.ended == len(v.jobs) || v.wait.Any && v.ended > 0 || v.asking > 0 && !v.wait.PastQuestions
}

func (v *vigil) refresh(ctx context.Context, routine bool) error {
	stale, err := v.stale(ctx, routine)
	if err != nil {
		return err
	}
	for _, id := range stale {
		j, err := v.Registry.Job(ctx, id)
		if err == nil {
			err = v.take(ctx, j)
		}
		if err != nil {
			return err
		}
	}
	if !routine {
		return nil
	}
	for id := range v.running {
		j, err := v.standIn(ctx, v.jobs[id])
		if err == nil {
			err = v.take(ctx, j)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stale lists the jobs that have to be read: at first all, and then the open ones that have changed or gone.
func (v *vigil) stale(ctx context.Context, routine bool) (ids []job.ID, err error) {
	if len(v.jobs) == 0 {
		v.revision, err = v.Registry.Revision(ctx)
		return v.wait.Jobs, err
	}
	ids, v.revision, err = v.Registry.ChangedJobs(ctx, v.revision)
	if err == nil && routine {
		var missing []job.ID
		missing, err = v.Registry.MissingJobs(ctx, v.wait.Jobs)
		ids = append(ids, missing...)
	}
	return slices.DeleteFunc(ids, func(id job.ID) bool { return !v.jobs[id].Open() }), err
}

// take records a job as it is now, and shows its new events.
func (v *vigil) take(ctx context.Context, j job.Job) error {
	before, known := v.jobs[j.ID]
	if known {
		v.count(before, -1)
	}
	v.count(j, 1)
	v.jobs[j.ID] = j
	if j.Status == job.Running {
		v.running[j.ID] = true
	} else {
		delete(v.running, j.ID)
	}
	if v.wait.Event == nil || j.Logged == before.Logged {
		return nil
	}
	events, err := v.Registry.Events(ctx, j.ID, before.Logged)
	for _, e := range events {
		if e.Seq <= j.Logged {
			v.wait.Event(j, e)
		}
	}
	return err
}

func (v *vigil) count(j job.Job, by int) {
	if !j.Open() {
		v.ended += by
	}
	if j.Asking() {
		v.asking += by
	}
}

// standIn does what a supervisor should have done by now.
func (w Waiter) standIn(ctx context.Context, j job.Job) (job.Job, error) {
	if !j.Overdue(w.Registry.Now()) {
		return w.Jobs.Collect(ctx, j)
	}
	// A frozen supervisor may hold the registry's write lock, so it goes first.
	holder, running := w.Running()
	if running && (holder.Life() == proc.Stopped || holder.Silent > longestGap) {
		proc.End(ctx, 0, holder.ID)
	}
	j, err := w.Jobs.Settle(ctx, j.ID, 0)
	if err == nil && j.Stage() == job.Finishing {
		return w.Jobs.Validate(ctx, j)
	}
	return j, err
}
