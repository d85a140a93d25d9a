package dispatch

import (
	"context"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// toPerson is the route to the user, who is told of a job and reports on it as an agent would.
type toPerson struct {
	Blind
	jobs *Dispatcher
}

func (toPerson) Address(_ context.Context, _ registry.View, _ Request, j *job.Job) error {
	j.Agent = string(job.Human)
	return nil
}

// Submit delivers at once, so that the person can report without waiting for a supervisor.
func (r toPerson) Submit(ctx context.Context, req Request) (job.Job, error) {
	j, err := r.jobs.SubmitHere(ctx, req)
	if err != nil {
		return j, err
	}
	return r.Tend(ctx, j, 0)
}

func (r toPerson) Tend(ctx context.Context, j job.Job, _ time.Duration) (job.Job, error) {
	if j.Stage() != job.Queued {
		return j, nil
	}
	return r.jobs.HandOver(ctx, j, proc.ID{})
}
