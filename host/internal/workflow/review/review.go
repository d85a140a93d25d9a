// Package review drives loops: it does the git work and registers the jobs that
// package loop's rules call for. All its state is in the registry, so a loop goes
// on whichever process is killed. A loop is handed its checkout and its team, and looks up no session.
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
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow"
)

// Driver acts on loops. It is a [workflow.Workflow].
type Driver struct {
	Registry *registry.Registry
	Jobs     Jobs
	// Desk returns the folder below which a reviewer gets its checkout, which has to be one that it may write in.
	Desk func(ctx context.Context, l loop.Loop, reviewer session.Name) (string, error)
	// Environ is what git and the gate get.
	Environ []string
}

var _ workflow.Holder = Driver{}

// Jobs is what a driver needs of [dispatch.Dispatcher].
type Jobs interface {
	Admissible(ctx context.Context, tx *registry.Tx, req dispatch.Request) error
	Register(ctx context.Context, tx *registry.Tx, req dispatch.Request) (job.Job, error)
	Cancel(ctx context.Context, id job.ID, reason string) (job.Job, error)
	CallersJob(ctx context.Context) (job.ID, error)
}

func (d Driver) repo(l loop.Loop) git.Repo {
	from := git.Anchor(l.Start)
	from.At = cmp.Or(from.At, l.Created)
	origin := l.Terms.Origin
	return git.Repo{Dir: l.Checkout, Environ: origin.Environ(d.Environ), Conditions: origin.Conditions, From: from}
}

// Due lists the loops that are running, or have something to clear up.
func (d Driver) Due(ctx context.Context) ([]workflow.Key, error) {
	ids, err := d.Registry.ActiveLoops(ctx)
	keys := make([]workflow.Key, len(ids))
	for i, id := range ids {
		keys[i] = workflow.Key(id)
	}
	return keys, err
}

// Tick takes a loop as far as it can go without waiting for an agent.
func (d Driver) Tick(ctx context.Context, key workflow.Key, _ <-chan struct{}) error {
	for ctx.Err() == nil {
		l, err := d.Registry.Loop(ctx, loop.ID(key))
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
	unsaved, failure := d.advance(ctx, inPlace{d}, l)
	switch {
	case ctx.Err() != nil, failure == nil && !unsaved:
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

// saveAndTell saves a loop, and tells the person if it has stopped running.
func (d Driver) saveAndTell(ctx context.Context, l *loop.Loop) error {
	return d.Registry.Update(ctx, func(tx *registry.Tx) error {
		if err := tx.SaveLoop(ctx, l); err != nil || l.Status == loop.Running {
			return err
		}
		notice, err := logStatus(ctx, tx, *l)
		switch {
		case err != nil:
			return err
		case l.Status != loop.Paused:
			return tx.AddNotice(ctx, need.Notice{Notice: notice})
		}
		return tx.Tell(ctx, need.OfLoop(*l), func(need.Record) (job.Notice, error) { return notice, nil })
	})
}

// logStatus logs a loop's with its last job, which is where the person looks next, or else as the loop's own.
func logStatus(ctx context.Context, tx *registry.Tx, l loop.Loop) (notice job.Notice, err error) {
	var last job.ID
	for _, s := range l.Steps {
		last = cmp.Or(s.Job, last)
	}
	news := text.Line(fmt.Sprintf("%s is %s. %s", l.ID, l.Status, l.Reason), 400)
	_, err = tx.ChangeJob(ctx, last, func(c *job.Change) error {
		c.Note(news)
		notice = c.Notice(c.Events[len(c.Events)-1])
		return nil
	})
	if !errors.Is(err, registry.ErrNotFound) {
		return notice, err
	}
	e, err := tx.Note(ctx, l.Workspace, l.ID.Owner(), news)
	notice = l.Terms.Notice(e, l.Workspace, l.Title)
	notice.Session = l.Team.Creator
	return notice, err
}

func (d Driver) save(ctx context.Context, l *loop.Loop) error {
	return d.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.SaveLoop(ctx, l) })
}
