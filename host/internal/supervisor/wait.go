package supervisor

import (
	"context"
	"errors"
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
	jobs := make([]job.Job, len(wait.Jobs))
	err := w.Follow(ctx, wait.For, func(routine bool) (over bool, err error) {
		open, asked := 0, false
		for i, id := range wait.Jobs {
			if jobs[i].ID == "" || jobs[i].Open() {
				if jobs[i], err = w.advance(ctx, id, jobs[i].Logged, routine, wait.Event); err != nil {
					return false, err
				}
			}
			if jobs[i].Open() {
				open++
			}
			asked = asked || jobs[i].Asking() && !wait.PastQuestions
		}
		return open == 0 || wait.Any && open < len(jobs) || asked, nil
	})
	return jobs, err
}

// Follow calls look after each change in the registry and, as a routine, every second, until it says that
// the wait is over or a limit other than zero has passed. Meanwhile it keeps a supervisor running.
func (w Waiter) Follow(ctx context.Context, limit time.Duration, look func(routine bool) (over bool, err error)) error {
	news, err := w.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	var passed <-chan time.Time
	if limit > 0 {
		passed = time.After(limit)
	}
	check := time.NewTicker(beatEvery)
	defer check.Stop()
	for routine, last := true, false; ; {
		if routine {
			err := w.Ensure(ctx)
			if errors.Is(err, registry.ErrSuperseded) {
				return err
			}
			if err != nil {
				w.Dispatcher.Log.Warn(err.Error())
			}
		}
		if over, err := look(routine); over || err != nil || last {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-news.C:
			routine = false
		case <-check.C:
			routine = true
		case <-passed:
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
