// Package review drives loops: it does the git work and registers the jobs that
// package loop's rules call for. All its state is in the registry, so a loop goes
// on whichever process is killed.
package review

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/dispatch"
	"mam.local/mam/host/internal/git"
	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/loop"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/text"
)

// Driver acts on loops. Only the supervisor's calls Advance.
type Driver struct{ *dispatch.Dispatcher }

func (d Driver) repo(l loop.Loop) git.Repo { return git.Repo{Dir: l.Checkout, Environ: d.Environ} }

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
		var s git.Snapshot
		if s, failure = d.repo(*l).Freeze(ctx, l.Ref(), fmt.Sprintf("%s\n\nRound %d of %s.", l.Title, l.Round(), l.ID)); failure == nil {
			l.Froze(string(s.Commit), string(s.Tree))
		}
	case loop.Confirming:
		var tree git.Hash
		if tree, failure = d.repo(*l).Tree(ctx); failure == nil {
			l.Confirmed(string(tree))
		}
	default:
		var finished bool
		if finished, failure = d.collect(ctx, l); failure == nil && !finished {
			if failure = d.register(ctx, l); failure == nil {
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
	return d.Registry.Update(ctx, func(tx *registry.Tx) error { return saveAndTell(ctx, tx, l) })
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

// saveAndTell saves a loop. If it has stopped running, the person is told through its last job.
func saveAndTell(ctx context.Context, tx *registry.Tx, l *loop.Loop) error {
	if err := tx.SaveLoop(ctx, l); err != nil || l.Status == loop.Running {
		return err
	}
	var last job.ID
	for _, s := range l.Steps {
		if s.Job != "" {
			last = s.Job
		}
	}
	_, err := tx.ChangeJob(ctx, last, func(c *job.Change) error {
		c.Notify(text.Line(fmt.Sprintf("%s is %s. %s", l.ID, l.Status, l.Reason), 400))
		return nil
	})
	if errors.Is(err, registry.ErrNotFound) {
		return nil
	}
	return err
}

const keptOutput = 16 << 10

func (d Driver) gate(ctx context.Context, l *loop.Loop) error {
	l.GateProcess.KillGroup()
	var saveErr error
	output, failure := d.Check(ctx, l.Gate, nil, []string{"MAM_LOOP_ID=" + string(l.ID)}, func(command proc.ID) {
		l.GateProcess = command
		saveErr = d.save(ctx, l)
	})
	if saveErr == nil {
		l.Gated(failure, output[max(0, len(output)-keptOutput):])
	}
	return saveErr
}

func (d Driver) save(ctx context.Context, l *loop.Loop) error {
	return d.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.SaveLoop(ctx, l) })
}
