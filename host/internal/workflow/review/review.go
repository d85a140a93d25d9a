// Package review drives loops: it does the git work and registers the jobs that
// package loop's rules call for. All its state is in the registry, so a loop goes
// on whichever process is killed.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Driver acts on loops. Only the supervisor's calls Advance.
type Driver struct{ *dispatch.Dispatcher }

func (d Driver) repo(l loop.Loop) git.Repo {
	from := git.Anchor(l.Start)
	from.At = cmp.Or(from.At, l.Created)
	origin := l.Terms.Origin
	return git.Repo{Dir: l.Checkout, Environ: origin.Environ(d.Environ), Conditions: origin.Conditions, From: from}
}

// Advance takes a loop as far as it can go without waiting for an agent.
func (d Driver) Advance(ctx context.Context, id loop.ID) error {
	for ctx.Err() == nil {
		l, err := d.Registry.Loop(ctx, id)
		if err != nil || !l.Active() {
			return err
		}
		before := l.Version
		if err := d.move(ctx, &l); err != nil && !errors.Is(err, registry.ErrStale) {
			return err
		} else if err == nil && l.Version == before {
			return nil
		}
	}
	return nil
}

// move makes one move, and saves it. What fails in the workspace pauses the loop, since a person can mend that.
func (d Driver) move(ctx context.Context, l *loop.Loop) error {
	if len(l.Dropped) > 0 {
		if err := d.withdraw(ctx, *l); err != nil {
			return err
		}
		l.Dropped = nil
		return d.save(ctx, l)
	}
	if l.Status != loop.Running {
		return d.cleanUp(ctx, l)
	}
	ctx, stop := d.whileRunning(ctx, l.ID)
	defer stop()
	var failure error
	switch l.Phase {
	case loop.Gating:
		failure = d.gate(ctx, l)
	case loop.Freezing:
		failure = d.freeze(ctx, l)
	case loop.Confirming:
		failure = d.confirm(ctx, l)
	default:
		var finished bool
		finished, failure = d.collect(ctx, l)
		if failure == nil && !finished {
			failure = d.register(ctx, l)
			if failure == nil {
				return nil
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(failure, registry.ErrStale):
		return failure
	case failure != nil:
		l.Pause(text.Line(failure.Error(), 1000))
	}
	return d.saveAndTell(ctx, l)
}

// whileRunning returns a context that ends when someone cancels the loop, so that no slow command outlives it.
func (d Driver) whileRunning(ctx context.Context, id loop.ID) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			if l, err := d.Registry.Loop(ctx, id); err == nil && l.Status == loop.Cancelled {
				stop()
			}
		}
	}()
	return ctx, stop
}

// saveAndTell saves a loop. If it has stopped running, the person is told, through its last job if it has one.
func (d Driver) saveAndTell(ctx context.Context, l *loop.Loop) error {
	if l.Status == loop.Running {
		return d.save(ctx, l)
	}
	var last job.ID
	for _, s := range l.Steps {
		last = cmp.Or(s.Job, last)
	}
	notice := text.Line(fmt.Sprintf("%s is %s. %s", l.ID, l.Status, l.Reason), 400)
	jobless := false
	err := d.Registry.Update(ctx, func(tx *registry.Tx) error {
		_, err := tx.ChangeJob(ctx, last, func(c *job.Change) error {
			c.Notify(notice)
			return nil
		})
		jobless = errors.Is(err, registry.ErrNotFound)
		if err != nil && !jobless {
			return err
		}
		return tx.SaveLoop(ctx, l)
	})
	if err == nil && jobless {
		// The supervisor may leave at once, having nothing more to do.
		about := job.Job{Workspace: l.Workspace, To: l.Team.Creator, Title: l.Title, Terms: l.Terms}
		d.Tell(context.WithoutCancel(ctx), about, notice)
	}
	return err
}

func (d Driver) save(ctx context.Context, l *loop.Loop) error {
	return d.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.SaveLoop(ctx, l) })
}
