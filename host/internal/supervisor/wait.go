package supervisor

import (
	"context"
	"time"

	"mam.local/mam/host/internal/dispatch"
	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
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
	Dispatcher *dispatch.Dispatcher
}

// Wait returns the jobs as they stand when the wait is over. Ending it early cancels nothing.
func (w Waiter) Wait(ctx context.Context, wait Wait) ([]job.Job, error) {
	news, err := w.Registry.Listen(registry.News)
	if err != nil {
		return nil, err
	}
	defer news.Close()
	var limit <-chan time.Time
	if wait.For > 0 {
		limit = time.After(wait.For)
	}
	check := time.NewTicker(beatEvery)
	defer check.Stop()

	jobs := make([]job.Job, len(wait.Jobs))
	for routine, last := true, false; ; {
		if routine {
			if err := w.Ensure(ctx); err != nil {
				w.Dispatcher.Log.Warn(err.Error())
			}
		}
		open, asked := 0, false
		for i, id := range wait.Jobs {
			if jobs[i].ID == "" || jobs[i].Open() {
				if jobs[i], err = w.advance(ctx, id, jobs[i].Logged, routine, wait.Event); err != nil {
					return nil, err
				}
			}
			if jobs[i].Open() {
				open++
			}
			asked = asked || jobs[i].Asking() && !wait.PastQuestions
		}
		if open == 0 || wait.Any && open < len(jobs) || asked || last {
			return jobs, nil
		}
		select {
		case <-ctx.Done():
			return jobs, context.Cause(ctx)
		case <-news.C:
			routine = false
		case <-check.C:
			routine = true
		case <-limit:
			last = true
		}
	}
}

func (w Waiter) advance(ctx context.Context, id job.ID, seen int, routine bool, show func(job.Job, job.Event)) (job.Job, error) {
	j, err := w.Registry.Job(ctx, id)
	if err == nil && routine {
		j, err = w.standIn(ctx, j)
	}
	if err != nil || show == nil || j.Logged == seen {
		return j, err
	}
	events, err := w.Registry.Events(ctx, id, seen)
	for _, e := range events {
		if e.Seq <= j.Logged {
			show(j, e)
		}
	}
	return j, err
}

// standIn does what a supervisor should have done by now.
func (w Waiter) standIn(ctx context.Context, j job.Job) (job.Job, error) {
	if !j.Overdue(proc.Now()) {
		return w.Dispatcher.Collect(ctx, j)
	}
	// A frozen supervisor may hold the registry's write lock, so it goes first.
	if holder, running, _ := Find(w.Registry.Dir()); running && (holder.Life() == proc.Stopped || holder.Silent > longestGap) {
		proc.End(ctx, 0, holder.ID)
	}
	j, err := w.Dispatcher.Settle(ctx, j.ID, 0)
	if err == nil && j.Stage() == job.Finishing {
		return w.Dispatcher.Validate(ctx, j)
	}
	return j, err
}
