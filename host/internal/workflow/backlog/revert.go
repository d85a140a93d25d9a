package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// RevertRequest is some tasks to take out. Gate, if set, takes the place of the last run's.
type RevertRequest struct {
	Tasks []task.ID
	Gate  string
	// Settle gives an ended run the settings that hold now.
	Settle func(context.Context, task.Run) (task.Run, error)
	// Say is told of each step that may take a while.
	Say func(format string, args ...any)
}

// Revert takes tasks out of the integration branch, the latest first, each with a commit that has passed the gate.
// The branch moves only once all of them have. A task that is reverted already is passed over.
func (b Backlog) Revert(ctx context.Context, req RevertRequest) error {
	board, stored, err := b.Read(ctx)
	if err != nil {
		return err
	}
	tasks, err := board.ToRevert(req.Tasks)
	if err != nil || len(tasks) == 0 {
		return err
	}
	run := stored.LastBegun()
	// The last run's branch may have the work by way of the base.
	if !tasks[0].Landed() {
		run.Orders.Into = cmp.Or(tasks[0].Into(), run.Orders.Into)
	}
	s, done, err := b.openForGate(ctx, run, req.Gate, req.Settle)
	if err != nil {
		return err
	}
	defer done()
	return s.revert(ctx, req)
}

func (s *shop) revert(ctx context.Context, req RevertRequest) error {
	c, err := s.tryClaim(ctx, queuesCheckout)
	if errors.Is(err, git.ErrClaimed) {
		req.Say("Waiting for the merge that is under way.")
		c, err = s.claim(ctx, queuesCheckout)
	}
	if err != nil {
		return err
	}
	defer c.Release()
	s.finishMerge(ctx)
	board, err := s.Registry.Board(ctx, s.Workspace)
	if err != nil {
		return err
	}
	tasks, err := board.ToRevert(req.Tasks)
	if err != nil || len(tasks) == 0 {
		return err
	}
	tip, err := s.revertFrom(ctx, c)
	for i := 0; err == nil && i < len(tasks); i++ {
		if !s.orders.NoGate {
			req.Say("Running the gate on %s without %s.", s.orders.Into, tasks[i].ID)
		}
		tasks[i].Intent, err = s.without(ctx, c, tip, board, tasks[i], req.Tasks)
		tip = git.Snapshot{Commit: git.Hash(tasks[i].Intent.Commit), Tree: git.Hash(tasks[i].Intent.Tree)}
	}
	if err != nil {
		return fmt.Errorf("nothing was reverted: %w", err)
	}
	for _, t := range tasks {
		if err := s.takeOut(context.WithoutCancel(ctx), t); err != nil {
			return err
		}
	}
	s.warnOfOutlets(ctx, req, tasks)
	return nil
}

// warnOfOutlets names the branches and pull requests by which reverted work could still reach the base.
func (s *shop) warnOfOutlets(ctx context.Context, req RevertRequest, tasks []task.Task) {
	b, _ := s.readBranches(ctx) // the revert stands without the warning
	for _, outlet := range b.line.Outlets {
		for _, t := range tasks {
			if t.Landed() || !slices.Contains(outlet.Tasks, t.ID) {
				continue
			}
			if _, gone := s.repo.Resolve(ctx, "refs/heads/"+outlet.Branch); gone == nil || outlet.Request != "" {
				req.Say("mam: warning: %s still has %s: land there again, or do not merge it.",
					cmp.Or(outlet.Request, outlet.Branch), t.ID)
			}
		}
	}
}

// revertFrom returns the integration branch's tip, once that has followed the base as it would in a run.
func (s *shop) revertFrom(ctx context.Context, c checkout) (git.Snapshot, error) {
	b, err := s.readBranches(ctx)
	if err == nil {
		err = s.checkFree(ctx)
	}
	if err == nil {
		b, err = s.takeBase(ctx, c, b)
	}
	return b.into, err
}

// without returns a commit on a tip that lacks a task's work and has passed the gate. asked are all that are to go.
func (s *shop) without(
	ctx context.Context, c checkout, tip git.Snapshot, board *task.Board, t task.Task, asked []task.ID,
) (task.Intent, error) {
	next := tip
	for _, commit := range slices.Backward(t.Standing()) {
		parent, err := s.repo.Resolve(ctx, commit.Hash+"^")
		if err != nil {
			return task.Intent{}, fmt.Errorf("the repository no longer has the commit of %s: %w", t.ID, err)
		}
		undone, err := c.Merge(ctx, git.Hash(commit.Hash), next.Commit, parent)
		if err != nil {
			return task.Intent{}, err
		}
		if len(undone.Conflicts) > 0 {
			return task.Intent{}, fmt.Errorf("later work has changed the same lines as %s, in %s. %s", t.ID,
				text.Some(undone.Conflicts), otherWays(t, asked, s.laterIn(ctx, board, t, undone.Conflicts)))
		}
		next.Tree = undone.Tree
		next.Commit, err = s.commit(ctx, next.Tree, t.RevertMessage(s.orders.Gate), tip.Commit)
		if err != nil {
			return task.Intent{}, err
		}
	}
	if next.Tree == tip.Tree {
		return task.Intent{}, fmt.Errorf("%s has none of the changes of %s", s.orders.Into, t.ID)
	}
	v, err := s.gate(ctx, c, tip.Commit, next, t.ID)
	if err == nil && !v.passed() {
		err = cmp.Or(s.confirmGreen(ctx, c, tip),
			fmt.Errorf("the gate fails without %s: %s\n%s", t.ID, v, otherWays(t, asked, board.MergedAfter(t.ID))))
	}
	if err != nil {
		return task.Intent{}, err
	}
	size, err := s.measure(ctx, tip.Commit, next.Commit)
	return task.Intent{Tip: tipOf(next), Onto: string(tip.Commit), Size: size, Reverts: true}, err
}

// laterIn returns the tasks that have changed any of some files since a task first did.
func (s *shop) laterIn(ctx context.Context, board *task.Board, t task.Task, files []string) (later []task.Task) {
	since := t.Standing()[0].At
	meets := func(c task.Commit) bool {
		if !c.At.After(since) {
			return false
		}
		changed, _ := s.repo.Between(ctx, git.Hash(c.Hash+"^"), git.Hash(c.Hash)) // one that is gone is not named
		return slices.ContainsFunc(changed, func(path string) bool { return slices.Contains(files, path) })
	}
	for other := range board.All() {
		if other.ID != t.ID && other.Takes == "" && slices.ContainsFunc(other.Standing(), meets) {
			later = append(later, other)
		}
	}
	return later
}

// otherWays says how else to be rid of a task, on which some others may rest.
func otherWays(t task.Task, asked []task.ID, others []task.Task) string {
	agents := fmt.Sprintf("agents can do it: mam task rework %s \"take this out again\"", t.ID)
	ids := slices.Clone(asked)
	for _, other := range others {
		if !slices.Contains(ids, other.ID) {
			ids = append(ids, other.ID)
		}
	}
	if len(ids) == len(asked) {
		return "The " + agents
	}
	return fmt.Sprintf("Take those tasks out with it: `mam task revert %s`. Or the %s", task.Join(ids, " "), agents)
}

// takeOut records a task's intended revert, and then moves the branch to it.
func (s *shop) takeOut(ctx context.Context, read task.Task) error {
	t, err := s.change(ctx, read.ID, func(_ *registry.Tx, t *task.Task) error {
		t.Intent = read.Intent
		return t.Revertible()
	})
	if err != nil {
		return err
	}
	return s.carryOut(ctx, t)
}

// holdBackAfter takes the tasks that are under way after a reverted one from their agents and from the queue.
func (b Backlog) holdBackAfter(ctx context.Context, tx *registry.Tx, reverted task.ID) error {
	board, err := tx.Board(ctx, b.Workspace)
	if err != nil {
		return err
	}
	for t := range board.All() {
		if !t.Status.UnderWay() || !slices.Contains(t.After, reverted) {
			continue
		}
		_, err := b.changeIn(ctx, tx, t.ID, func(_ *registry.Tx, t *task.Task) error {
			t.SetAside(reverted.String() + " was reverted")
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
