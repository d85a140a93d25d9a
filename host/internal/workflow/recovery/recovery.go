// Package recovery brings work back after every process has died at once, as in a reboot. It stores nothing of its
// own: each step looks at what is lost now, so a recovery that is repeated, or was cut short, does only what is left.
package recovery

import (
	"context"
	"errors"
	"math"
	"os"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/review"
)

// Kind is what an [Item] is about.
type Kind string

// The kinds.
const (
	OfWorkspace Kind = "workspace"
	OfSession   Kind = "session"
	OfJob       Kind = "job"
	OfLoop      Kind = "loop"
	OfRun       Kind = "run"
)

// Outcome is how an [Item] stands after the recovery.
type Outcome string

// The outcomes. Only a job is interrupted.
const (
	Recovered   Outcome = "recovered"
	Interrupted Outcome = "interrupted"
	NeedsYou    Outcome = "needs_you"
	Failed      Outcome = "failed"
)

// Item is one thing that a recovery has done or found.
type Item struct {
	Workspace string `json:"workspace"`
	Kind      Kind   `json:"kind"`
	// Name is a session's name, a job's or a loop's id, or a run's branch.
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

// Workspace recovers one workspace, with that workspace's settings and the caller's environment.
type Workspace struct {
	Path     string
	Registry *registry.Registry
	Sessions *launch.Launcher
	Jobs     *dispatch.Dispatcher
	Loops    review.Driver
	Backlog  backlog.Backlog
}

// Recovery recovers every workspace.
type Recovery struct {
	Registry *registry.Registry
	// In opens a workspace for as long as act takes.
	In func(ctx context.Context, path string, act func(Workspace) error) error
	// Waiting is told, once, of another recovery that has to end first.
	Waiting func(other proc.ID)
	// Tell is given each item as soon as it is known.
	Tell func(Item)
}

const fence registry.FenceKey = "recovery"

// Run goes through the workspaces. What fails in one is told, and holds up nothing else.
func (r Recovery) Run(ctx context.Context) error {
	if err := r.takeTurn(ctx); err != nil {
		return err
	}
	defer r.Registry.Lower(ctx, fence) //nolint:errcheck // it also falls with this process
	paths, err := workspaces(ctx, r.Registry)
	if err != nil {
		return err
	}
	for _, path := range paths {
		tell := func(item Item) {
			item.Workspace = path
			r.Tell(item)
		}
		_, err := os.Stat(path)
		if err == nil {
			err = r.In(ctx, path, func(w Workspace) error { return w.recover(ctx, tell) })
		} else {
			err = errors.New("its folder is gone: put it back and run this again, " +
				"or end what it had with `mam stop NAME --forget` and `mam task stop --now`")
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			tell(Item{Kind: OfWorkspace, Outcome: Failed, Detail: err.Error()})
		}
	}
	return nil
}

func (r Recovery) takeTurn(ctx context.Context) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	told := false
	taken := proc.Poll(ctx, math.MaxInt64, func() bool {
		err = r.Registry.Update(ctx, func(tx *registry.Tx) error {
			return tx.Raise(ctx, fence, registry.Fence{Owner: self, Purpose: "mam recover is at work"})
		})
		other, busy := errors.AsType[*registry.FencedError](err)
		if busy && !told {
			r.Waiting(other.Owner)
			told = true
		}
		return !busy
	})
	if !taken {
		return context.Cause(ctx)
	}
	return err
}

func (w Workspace) recover(ctx context.Context, tell func(Item)) error {
	runErr := w.recoverRun(ctx, tell)
	reopened, err := w.recoverSessions(ctx, tell)
	return errors.Join(runErr, err, w.recoverLoops(ctx, reopened, tell))
}

func (w Workspace) recoverRun(ctx context.Context, tell func(Item)) error {
	run, stranded, err := w.Backlog.TakeUp(ctx)
	if !stranded {
		return err
	}
	item := Item{
		Kind: OfRun, Name: run.Orders.Into, Outcome: Recovered, Detail: "goes on, with this command's environment",
	}
	if err != nil {
		item.Outcome, item.Detail = Failed, err.Error()
	}
	tell(item)
	return nil
}
