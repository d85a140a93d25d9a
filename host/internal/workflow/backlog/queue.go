package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// queue merges a run's tasks, one at a time. Only one goroutine uses it at once.
type queue struct {
	*shop
	// lastRead is how the branches last stood, and settled how they did after the last turn that found nothing wrong.
	lastRead, settled tips
}

// turn looks after the branches, and then merges a task, if it is given one.
func (q *queue) turn(ctx context.Context, id task.ID) error {
	c, err := q.claim(ctx, queuesCheckout)
	if err != nil {
		return err
	}
	defer c.Release()
	if err := q.reconcile(ctx, id); err != nil {
		return err
	}
	tip, err := q.tend(ctx, c)
	if err != nil || id == 0 {
		return err
	}
	t, err := q.Registry.Task(ctx, q.Workspace, id)
	if err != nil || t.Status != task.Merging {
		return err
	}
	return q.merge(ctx, c, t, tip)
}

// tend takes in a base that has moved, and returns the integration branch's tip once that is known to be green.
func (q *queue) tend(ctx context.Context, c checkout) (git.Snapshot, error) {
	b, err := q.readBranches(ctx)
	if err != nil {
		return b.into, err
	}
	q.lastRead = b.tips
	if _, green := q.passed(b.into.Tree); green && q.settled == b.tips {
		return b.into, nil
	}
	if err := q.checkNotSetBack(ctx, b); err != nil {
		return b.into, err
	}
	b, behind := q.takeBase(ctx, c, b)
	if _, isNeed := errors.AsType[need](behind); behind != nil && !isNeed || b.into.Commit == "" {
		return b.into, behind
	}
	// Tasks can start from a green tip, whatever keeps the branch from moving.
	if err := q.checkGreen(ctx, c, b.into); err != nil {
		return b.into, err
	}
	err = q.changeRun(ctx, func(_ *registry.Tx, run *task.Run) error {
		run.Tip = tipOf(b.into)
		return nil
	})
	if err == nil && behind == nil {
		q.settled = b.tips
	}
	return b.into, cmp.Or(behind, err)
}

// checkNotSetBack keeps a run from going on without work that it has called merged.
func (q *queue) checkNotSetBack(ctx context.Context, b branches) error {
	backlog, err := q.Registry.Backlog(ctx, q.Workspace)
	if err != nil {
		return err
	}
	tip := git.Hash(backlog.Run.Tip.Commit)
	if lost, err := q.setBack(ctx, b, tip); err != nil || !lost {
		return err
	}
	const advice = "%s was deleted or set back, and lacks merged tasks: `git branch -f %[1]s %.12s` brings them " +
		"back. To go on without them: `mam task stop`, and run again"
	return need{fmt.Errorf(advice, q.orders.Into, tip)}
}

func tipOf(s git.Snapshot) task.Tip { return task.Tip{Commit: string(s.Commit), Tree: string(s.Tree)} }

func (q *queue) merge(ctx context.Context, c checkout, t task.Task, tip git.Snapshot) error {
	merged, err := carry(ctx, q.repo, c, t.Work, tip.Commit)
	if err != nil {
		return q.stumble(ctx, t, err)
	}
	if len(merged.Conflicts) > 0 {
		return q.sendBack(ctx, c, t, merged.Tree, loop.Carried{Base: string(tip.Commit), Conflicts: merged.Conflicts})
	}
	parents := []git.Hash{tip.Commit}
	if t.Takes != "" {
		has, err := q.repo.Contains(ctx, tip.Commit, git.Hash(t.Takes))
		if err != nil {
			return err
		}
		if !has {
			parents = append(parents, git.Hash(t.Takes))
		}
	}
	if merged.Tree == tip.Tree && len(parents) == 1 {
		return q.ifStillMerging(ctx, t, func(_ *registry.Tx, t *task.Task) error {
			t.Merge("")
			return nil
		})
	}
	if guarded, err := q.guard(ctx, c, t, tip.Commit, merged.Tree); guarded || err != nil {
		return err
	}
	if err := q.checkFree(ctx); err != nil {
		return err
	}
	next := git.Snapshot{Tree: merged.Tree}
	next.Commit, err = q.commit(ctx, next.Tree, t.Message(q.orders.Gate), parents...)
	if err != nil {
		return err
	}
	v, err := q.gate(ctx, c, tip.Commit, next, t.ID)
	switch {
	case err != nil:
		return err
	case v.passed():
		return q.land(ctx, c, t, tip, next, v)
	}
	if err := q.confirmGreen(ctx, c, tip); err != nil {
		return err
	}
	red := loop.Carried{Base: string(tip.Commit), Failure: "once merged, " + v.failure.Error(), Output: v.output}
	return q.sendBack(ctx, c, t, merged.Tree, red)
}

// stumble counts an error against a task.
// It may be that work alone which git cannot merge, and the others wait behind it.
func (q *queue) stumble(ctx context.Context, t task.Task, trouble error) error {
	rest(ctx, time.Second/2)
	if ctx.Err() != nil {
		return trouble
	}
	return q.ifStillMerging(ctx, t, func(_ *registry.Tx, t *task.Task) error {
		t.SetBack(trouble.Error())
		return nil
	})
}

// guard pauses a task whose merge changes protected paths, and reports whether it does. The task's own diff would
// not do for that, since a merge follows renames.
func (q *queue) guard(ctx context.Context, c checkout, t task.Task, tip, tree git.Hash) (bool, error) {
	given, err := startingPoint(ctx, c, t, tip)
	if err != nil {
		return false, err
	}
	protected, digest, err := q.repo.Touched(ctx, given.Tree, tree, q.plan.Protected)
	if err != nil || len(protected) == 0 || digest == t.Accepted {
		return false, err
	}
	return true, q.ifStillMerging(ctx, t, func(_ *registry.Tx, t *task.Task) error {
		t.Guard(protected, digest)
		return nil
	})
}

// carry merges work onto a tip.
func carry(ctx context.Context, repo git.Repo, c checkout, work task.Work, tip git.Hash) (git.Merged, error) {
	if git.Hash(work.Base) != tip {
		return c.Merge(ctx, git.Hash(work.Base), tip, git.Hash(work.Commit))
	}
	tree, err := repo.TreeOf(ctx, git.Hash(work.Commit))
	return git.Merged{Tree: tree}, err
}

// sendBack returns a task to its creator, with the merge's files in place of its own.
func (q *queue) sendBack(ctx context.Context, c checkout, t task.Task, files git.Hash, carried loop.Carried) error {
	work, err := pin(ctx, c, t, git.Hash(carried.Base), files)
	if err != nil {
		return err
	}
	reason := cmp.Or(carried.Failure, "it conflicts with later work in "+text.Some(carried.Conflicts))
	return q.ifStillMerging(ctx, t, func(tx *registry.Tx, t *task.Task) error {
		if !t.Return(reason, carried.Conflicts) {
			return nil
		}
		t.Work = work
		return changeLoop(ctx, tx, t.Loop, func(l *loop.Loop) error {
			l.Carry(carried)
			return nil
		})
	})
}

// pin keeps files that a task is to go on from, as a commit on a base.
func pin(ctx context.Context, c checkout, t task.Task, base, files git.Hash) (task.Work, error) {
	if err := c.Reset(ctx, base, files); err != nil {
		return task.Work{}, err
	}
	ref := fmt.Sprintf("refs/mam/%s/on-%.12s", t.Loop, base)
	pinned, err := c.Freeze(ctx, ref, t.Title, base)
	return task.Work{Base: string(base), Commit: string(pinned.Commit), Ref: ref}, err
}

// ifStillMerging changes a task, unless a person has taken that work out of the queue meanwhile.
func (q *queue) ifStillMerging(ctx context.Context, read task.Task, act change) error {
	_, err := q.change(ctx, read.ID, func(tx *registry.Tx, t *task.Task) error {
		if t.Status != task.Merging || t.Work != read.Work {
			return nil
		}
		return act(tx, t)
	})
	return err
}
