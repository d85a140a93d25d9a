package backlog

import (
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// outage is a trouble that any task would have now, such as an agent that does not start.
type outage struct {
	error
	// agent is the one at fault, if any.
	agent string
}

func (o outage) Unwrap() error { return o.error }

// suffer sets the task aside after a trouble that is not its work's fault, and returns it if it would hit others too.
func (s *seat) suffer(ctx context.Context, trouble error) error {
	if _, red := errors.AsType[redError](trouble); red {
		return s.leaveRedBase(ctx)
	}
	down, general := errors.AsType[outage](trouble)
	needed := slices.Concat(s.orders.Agents, s.orders.Reviewers, []string{""})
	err := s.set(ctx, func(t *task.Task) {
		switch {
		case general && !slices.Contains(needed, down.agent): // only this task asks for that agent
			t.Fail(trouble.Error())
		case general || t.SetBack(trouble.Error()):
			t.SetAside(trouble.Error())
		}
	})
	if err == nil && s.task.Status == task.Failed {
		return nil
	}
	return trouble
}

// leaveRedBase sets aside a task that began on a commit which is red now. If the branch has moved since, the work is
// carried to its tip. Otherwise the queue finds the tip red, and nothing starts until that is mended.
func (s *seat) leaveRedBase(ctx context.Context) error {
	const reason = "the gate fails without its work too"
	backlog, err := s.Registry.Backlog(ctx, s.Workspace)
	tip, work := git.Hash(backlog.Run.Tip.Commit), s.task.Work
	var merged git.Merged
	if err == nil && tip != git.Hash(work.Base) {
		err = s.inLab(ctx, func(c checkout) (err error) {
			merged, err = carry(ctx, s.repo, c, work, tip)
			if err == nil {
				work, err = pin(ctx, c, s.task, tip, merged.Tree)
			}
			return err
		})
	}
	if err != nil {
		return s.suffer(ctx, err)
	}
	err = s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		if !t.SetBack(reason) {
			return nil
		}
		t.SetAside(reason)
		t.Seat.Filled = false
		if work == t.Work {
			return nil
		}
		t.Work = work
		return changeLoop(ctx, tx, t.Loop, func(l *loop.Loop) error {
			l.Carry(loop.Carried{Base: work.Base, Conflicts: merged.Conflicts})
			return nil
		})
	})
	if errors.Is(err, errTakenAway) {
		return nil
	}
	return err
}
