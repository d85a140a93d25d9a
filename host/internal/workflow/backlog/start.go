package backlog

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Request is a run to start or to join.
type Request struct {
	// Asked is what the caller has typed.
	Asked task.Orders
	// Settle completes the orders of a new run, or refuses them.
	Settle func(context.Context) (Setting, error)
	// Load adds tasks, once it is known that the run is not refused.
	Load func(context.Context) error
	// Say is told of each check, and of what is worth a warning.
	Say func(format string, args ...any)
	// Usher may take a person to an agent that has stopped at a dialog.
	Usher func(context.Context, session.Session, error) (session.Session, error)
}

// Setting is all that a new run goes by.
type Setting struct {
	Orders task.Orders
	Plan   task.Plan
	// Branch is the one that the caller has checked out, if any.
	Branch string
	// Picked are the agents that mam has chosen, and so drops if they cannot work.
	Picked []string
	// Broker and GitRemote are the caller's ways to workers, if it has any.
	Broker    config.Broker
	GitRemote string
}

// Began says what [Backlog.Start] did.
type Began string

// The outcomes of a start.
const (
	Started Began = "started"
	Joined  Began = "joined"
	// NothingDue is a backlog with no task that could move.
	NothingDue Began = "nothing_due"
)

var errOvertaken = errors.New("another command has changed the run meanwhile")

// Start joins the workspace's run if that does what is asked. Otherwise it checks that a run can work, and starts one.
func (b Backlog) Start(ctx context.Context, req Request) (Began, error) {
	load := sync.OnceValue(func() error { return req.Load(ctx) })
	for {
		run, err := b.checked(ctx)
		if err != nil {
			return "", err
		}
		join, err := run.Admit(req.Asked, run.Owner.Life(), time.Now())
		if err != nil {
			return "", err
		}
		began := Joined
		if join {
			err = load()
			if err == nil {
				err = b.join(ctx)
			}
		} else {
			began, err = b.startNew(ctx, req, run, load)
		}
		if !errors.Is(err, errOvertaken) {
			return began, err
		}
	}
}

// checked returns the workspace's run, once no other command is checking it.
func (b Backlog) checked(ctx context.Context) (run task.Run, err error) {
	proc.Poll(ctx, math.MaxInt64, func() bool {
		var backlog task.Backlog
		backlog, err = b.Registry.Backlog(ctx, b.Workspace)
		run = backlog.Run
		// Each check has a bound, but a command that is suspended makes none.
		return err != nil || run.Stage != task.Checking || run.Owner.Life() != proc.Alive
	})
	return run, cmp.Or(err, context.Cause(ctx))
}

func (b Backlog) join(ctx context.Context) error {
	var joined task.Run
	err := b.changeRun(ctx, func(_ *registry.Tx, run *task.Run) error {
		if run.Stage != task.Running {
			return errOvertaken
		}
		run.Nudge()
		joined = *run
		return nil
	})
	if err != nil {
		return err
	}
	return b.revive(ctx, joined)
}

func (b Backlog) startNew(ctx context.Context, req Request, last task.Run, load func() error) (Began, error) {
	setting, err := req.Settle(ctx)
	if err == nil {
		err = load()
	}
	if err != nil {
		return "", err
	}
	board, err := b.Registry.Board(ctx, b.Workspace)
	if err != nil {
		return "", err
	}
	if board.Outcome() != task.Open && last.Stage != task.Running && len(board.Seated()) == 0 {
		return NothingDue, nil
	}
	if last.Stage == task.Running && last.Owner.Life() != proc.Gone {
		req.Say("Stopping the idle run, to start one as you ask.")
		_, _, err := b.Stop(ctx, true)
		return "", cmp.Or(err, errOvertaken)
	}
	if err := b.planWorkers(ctx, &setting, board.AskedFor()); err != nil {
		return "", err
	}
	// A merge that was cut short belongs to the last run's branch, and what it has pushed to that one's remote.
	earlier := b.open(last)
	earlier.finishMerge(ctx)
	if last.Stage != task.Ended && last.Plan.GitRemote != setting.Plan.GitRemote {
		if err := earlier.sweep(ctx, abandoning); err != nil {
			req.Say("mam: warning: %v", err)
		}
	}
	return Started, b.launch(ctx, req, last, setting, board)
}

// launch takes the backlog, checks the run, and hands it to a process of its own.
func (b Backlog) launch(ctx context.Context, req Request, last task.Run, setting Setting, board *task.Board) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	run := task.Run{
		Orders: setting.Orders, Plan: setting.Plan, Stage: task.Checking, Owner: self, Began: time.Now().UTC(),
	}
	err = b.changeBacklog(ctx, func(tx *registry.Tx, now *task.Backlog) (err error) {
		if now.Run.Owner != last.Owner || now.Run.Stage != last.Stage {
			return errOvertaken
		}
		if len(run.Plan.Workers) > 0 {
			run.Plan.Broker, err = tx.SaveBroker(ctx, setting.Broker)
		}
		last = now.LastBegun()
		now.Run, now.Before = run, last
		return err
	})
	if err != nil {
		return err
	}
	checks := preflight{last: last, shop: b.open(run), req: req, setting: setting, board: board}
	err = checks.run(ctx, &run)
	if err == nil {
		err = b.changeRun(ctx, func(tx *registry.Tx, now *task.Run) error {
			run.Stop = now.Stop
			*now = run
			began := task.Mark{Kind: task.MarkBegan, Since: run.Began}
			return tx.Mark(ctx, b.Workspace, task.TheRun, "began, merging into "+run.Orders.Into, began)
		})
	}
	if err == nil {
		err = b.spawn(ctx, run)
	}
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	checks.tearDown(ctx)
	return errors.Join(err, b.changeRun(ctx, func(_ *registry.Tx, now *task.Run) error {
		if now.Owner == self {
			*now = last
		}
		return nil
	}))
}
