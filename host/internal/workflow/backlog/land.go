package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/task"
)

// Landing is what [Backlog.Land] has done.
type Landing struct {
	// Base has moved From one commit To another, which are the same if there was nothing to land.
	Base, Into string
	From, To   git.Hash
	// Tasks are those whose commits it has gained.
	Tasks []task.ID
}

// BehindError refuses a landing while a task has yet to merge the base.
type BehindError struct {
	Task task.Task
	Base string
}

func (e *BehindError) Error() string {
	next := "`mam task run` has agents do that"
	if e.Task.Status.Lost() {
		next = fmt.Sprintf("it is %s: `mam task retry %s` and run again, or merge the branches yourself",
			e.Task.Status, e.Task.ID)
	}
	return fmt.Sprintf("nothing was landed: %s has moved, and does not go together with the tasks' work. "+
		"Task %s merges the two, and %s", e.Base, e.Task.ID, next)
}

// LandRequest is a landing. Into and Gate, if set, take the place of the last run's.
type LandRequest struct {
	Into, Gate string
	// Tasks, if any, are landed alone, with what they come after. Branch, if set, gets the result in place of the base.
	Tasks  []task.ID
	Branch string
	// Settle gives an ended run the settings that hold now.
	Settle func(context.Context, task.Run) (task.Run, error)
	// Say is told if the base has moved.
	Say func(format string, args ...any)
}

// Land fast-forwards the base to the integration branch. A base that has moved is first taken in, through the gate.
func (b Backlog) Land(ctx context.Context, req LandRequest) (Landing, error) {
	backlog, err := b.Registry.Backlog(ctx, b.Workspace)
	if err != nil {
		return Landing{}, err
	}
	run := backlog.LastBegun()
	run.Orders.Into = cmp.Or(req.Into, run.Orders.Into)
	if !backlog.Lines[run.Orders.Into].Begun {
		return Landing{}, fmt.Errorf("no run has merged into %s, so there is nothing to land: see `mam task run`",
			cmp.Or(run.Orders.Into, task.DefaultBranch))
	}
	if req.Gate != "" {
		run.Orders.Gate, run.Orders.GateIsSetting, run.Orders.NoGate = req.Gate, false, false
	}
	s := b.open(run)
	found, err := s.readBranches(ctx)
	current := true
	if err == nil && found.into.Commit != "" {
		current, _, err = s.standing(ctx, found)
	}
	if err == nil && !current {
		found, err = b.catchUp(ctx, run, req)
	}
	landing := Landing{Base: found.line.Base, Into: s.orders.Into, From: found.base.Commit, To: found.base.Commit}
	if err != nil || found.into.Commit == "" || found.into == found.base {
		return landing, err
	}
	if err := s.repo.FastForward(ctx, landing.Base, landing.From, found.into.Commit); err != nil {
		return landing, err
	}
	landing.To, found.base = found.into.Commit, found.into
	if _, err := s.taken(ctx, found, found.into); err != nil {
		return landing, err
	}
	s.note(ctx, "%s has been landed on %s, at %.12s", landing.Into, landing.Base, landing.To)
	landing.Tasks, err = s.tasksBetween(ctx, landing.From, landing.To)
	return landing, err
}

// catchUp runs [shop.landable] with a run's commands while that is open, and otherwise with today's.
func (b Backlog) catchUp(ctx context.Context, run task.Run, req LandRequest) (_ branches, err error) {
	if run.Stage == task.Running {
		return b.open(run).landable(ctx, req.Say)
	}
	run, err = req.Settle(ctx, run)
	if err != nil {
		return branches{}, err
	}
	s := b.open(run)
	defer s.tearDown(ctx)
	return s.landable(ctx, req.Say)
}

// landable returns the branches once the integration branch has all of the base, or has nothing that the base lacks.
func (s *shop) landable(ctx context.Context, say func(format string, args ...any)) (b branches, err error) {
	// The queue of a run that is under way may be taking the base in as well.
	var c checkout
	var current bool
	proc.Poll(ctx, math.MaxInt64, func() bool {
		c, err = s.tryClaim(ctx, queuesCheckout)
		if !errors.Is(err, git.ErrClaimed) {
			return true
		}
		b, err = s.readBranches(ctx)
		if err == nil {
			current, _, err = s.standing(ctx, b)
		}
		return current || err != nil
	})
	if c.Reusable == nil {
		return b, cmp.Or(err, context.Cause(ctx))
	}
	defer c.Release()
	b, err = s.readBranches(ctx)
	if err != nil {
		return b, err
	}
	if landed, err := s.landed(ctx, c, b); landed || err != nil {
		b.into = b.base
		return b, err
	}
	say("%s has moved, so it is merged into %s first, through the gate.", b.line.Base, s.orders.Into)
	b, err = s.takeBase(ctx, c, b)
	if err != nil || b.line.Taken == string(b.base.Commit) {
		return b, err
	}
	b, err = s.readBranches(ctx)
	if err != nil {
		return b, err
	}
	t, err := s.Registry.Task(ctx, s.Workspace, b.line.Taking)
	return b, cmp.Or[error](err, &BehindError{Task: t, Base: b.line.Base})
}

func (s *shop) tasksBetween(ctx context.Context, from, to git.Hash) ([]task.ID, error) {
	commits, err := s.repo.Commits(ctx, from, to)
	if err != nil {
		return nil, err
	}
	board, err := s.Registry.Board(ctx, s.Workspace)
	var ids []task.ID
	for t := range board.All() {
		if commits[git.Hash(t.Commit)] {
			ids = append(ids, t.ID)
		}
	}
	return ids, err
}
