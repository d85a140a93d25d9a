package backlog

import (
	"context"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// beingTaken reports whether a task has the base in hand. One that was lost is replaced only once the base moves again.
func (s *shop) beingTaken(ctx context.Context, b branches) (bool, error) {
	t, err := s.Registry.Task(ctx, s.Workspace, b.line.Taking)
	if errors.Is(err, registry.ErrNotFound) || t.Status == task.Merged {
		return false, nil
	}
	return !t.Status.Lost() || t.Takes == string(b.base.Commit), err
}

// leaveToTask adds a task that merges the base, unless either side is red by itself.
func (s *shop) leaveToTask(ctx context.Context, c checkout, b branches, title, why string) error {
	if err := s.confirmGreen(ctx, c, b.base); err != nil {
		return err
	}
	if err := s.confirmGreen(ctx, c, b.into); err != nil {
		return err
	}
	goal := fmt.Sprintf("The branch %s has moved on to %s, and your folder holds it merged with the finished tasks on "+
		"%s. Make the two work together, keep what each meant, and change nothing else. %s",
		b.line.Base, b.base.Commit, s.orders.Into, why)
	t := task.Task{Workspace: s.Workspace, Title: title, Status: task.Waiting, Takes: string(b.base.Commit)}
	if b.shared != "" {
		if err := s.repo.Keep(ctx, "refs/mam/shared/"+s.orders.Into, b.shared); err != nil {
			return err
		}
		t.Shared = string(b.shared)
	}
	return s.changeLine(ctx, func(tx *registry.Tx, line *task.Line) error {
		err := tx.AddTask(ctx, &t, task.Spec{Goal: goal})
		line.Taking = t.ID
		return err
	})
}

// dropStaleTask cancels the task that takes in the base, if that is needless now or the base has dropped its commit.
func (s *shop) dropStaleTask(ctx context.Context, b branches, needless bool) error {
	t, err := s.Registry.Task(ctx, s.Workspace, b.line.Taking)
	if errors.Is(err, registry.ErrNotFound) || t.Status == task.Merged || t.Status == task.Cancelled {
		return nil
	}
	wanted := false
	if err == nil && !needless {
		wanted, err = s.repo.Contains(ctx, b.base.Commit, git.Hash(t.Takes))
	}
	if err != nil || wanted {
		return err
	}
	_, err = s.change(ctx, t.ID, func(_ *registry.Tx, t *task.Task) error {
		return t.Cancel(b.line.Base + " no longer needs this merge")
	})
	return err
}

// retryBase follows a revert, which may have taken out what did not go together with the base. Unless agents are at
// the task that merges the two, git gets another try.
func (s *shop) retryBase(ctx context.Context, tx *registry.Tx, backlog *task.Backlog) error {
	line := backlog.Lines[s.orders.Into]
	t, err := tx.Task(ctx, s.Workspace, line.Taking)
	if errors.Is(err, registry.ErrNotFound) || t.Status == task.Merged || t.Status.UnderWay() {
		return nil
	}
	if err == nil && t.Status != task.Cancelled {
		_, err = s.changeIn(ctx, tx, t.ID, func(_ *registry.Tx, t *task.Task) error {
			return t.Cancel("a revert has changed what there is to merge")
		})
	}
	line.Taking = 0
	backlog.Lines[s.orders.Into] = line
	return err
}
