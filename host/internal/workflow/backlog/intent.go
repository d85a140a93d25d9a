package backlog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// land moves the branch. The commit is recorded first, so that after a crash git can say whether it moved.
func (q *queue) land(ctx context.Context, c checkout, t task.Task, tip, next git.Snapshot, v verdict) error {
	ctx = context.WithoutCancel(ctx)
	given, err := startingPoint(ctx, c, t, tip.Commit)
	if err != nil {
		return err
	}
	size, err := q.measure(ctx, given.Tree, next.Commit)
	if err != nil {
		return err
	}
	// After a squash no branch has the commit, which a diff or a revert still needs.
	if err := q.repo.Keep(ctx, fmt.Sprintf("refs/mam/%s/merged", t.Loop), next.Commit); err != nil {
		return err
	}
	var intent task.Intent
	err = q.ifStillMerging(ctx, t, func(_ *registry.Tx, t *task.Task) error {
		intent = task.Intent{Tip: tipOf(next), Onto: string(tip.Commit), Size: size}
		t.Intent, t.Flaky = intent, t.Flaky || v.flaky
		return nil
	})
	if err != nil || intent.Commit == "" {
		return err
	}
	t.Intent = intent
	if err := q.carryOut(ctx, t); err != nil {
		return err
	}
	// The base may have moved on since the commit that the task took in.
	if q.settled.into == tip && t.Takes == "" {
		q.settled.into = next
	}
	return nil
}

// finishMerge sees through whichever merge or revert was cut short, also for a run that is to take no more turns.
func (s *shop) finishMerge(ctx context.Context) {
	board, err := s.Registry.Board(ctx, s.Workspace)
	if next, ok := board.NextToMerge(); ok && err == nil {
		err = s.reconcile(ctx, next.ID)
	}
	if err != nil {
		s.Log.Warn("finish a merge that was cut short", "error", err)
	}
}

// reconcile finishes a merge that was cut short.
func (s *shop) reconcile(ctx context.Context, id task.ID) error {
	if id == 0 {
		return nil
	}
	t, err := s.Registry.Task(ctx, s.Workspace, id)
	if err != nil || t.Intent.Commit == "" {
		return err
	}
	return s.carryOut(context.WithoutCancel(ctx), t)
}

// carryOut moves the branch to a task's intended commit, unless it is there. If it cannot, the intent is withdrawn.
func (s *shop) carryOut(ctx context.Context, t task.Task) error {
	commit := git.Hash(t.Intent.Commit)
	why := "merge "
	if t.Intent.Reverts {
		why = "revert "
	}
	refused := s.move(ctx, git.Hash(t.Intent.Onto), commit, why+t.ID.String())
	moved := refused == nil
	if !moved {
		b, err := s.readBranches(ctx)
		if err == nil && b.into.Commit != "" {
			moved, err = s.repo.Contains(ctx, b.into.Commit, commit)
		}
		if err != nil {
			return err
		}
	}
	err := s.changeBacklog(ctx, func(tx *registry.Tx, backlog *task.Backlog) error {
		_, err := s.changeIn(ctx, tx, t.ID, func(_ *registry.Tx, t *task.Task) error {
			if moved && t.Intent.Commit != "" {
				backlog.Advance(s.orders.Into, *t)
				t.Arrive(s.orders.Into, time.Now().UTC())
			}
			t.Intent = task.Intent{}
			return nil
		})
		if err != nil || !moved || !t.Intent.Reverts {
			return err
		}
		return cmp.Or(s.holdBackAfter(ctx, tx, t.ID), s.retryBase(ctx, tx, backlog))
	})
	if moved {
		return err
	}
	return cmp.Or(err, refused)
}
