package backlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Add registers a task, held or else due to be done.
func (b Backlog) Add(ctx context.Context, t task.Task, spec task.Spec) (task.Task, error) {
	t.Title, t.Agent = strings.TrimSpace(t.Title), strings.ToLower(t.Agent)
	if err := cmp.Or(task.CheckTitle(t.Title), spec.Check()); err != nil {
		return t, err
	}
	t.Workspace, t.After = b.Workspace, sorted(t.After)
	if t.Status != task.Held {
		t.Status = task.Waiting
	}
	return t, b.Registry.Update(ctx, func(tx *registry.Tx) error {
		if err := b.checkKnown(ctx, tx, t.After); err != nil {
			return err
		}
		return tx.AddTask(ctx, &t, spec)
	})
}

func sorted(ids []task.ID) []task.ID { return slices.Compact(slices.Sorted(slices.Values(ids))) }

func (b Backlog) checkKnown(ctx context.Context, tx *registry.Tx, ids []task.ID) error {
	for _, id := range ids {
		if _, err := tx.Task(ctx, b.Workspace, id); err != nil {
			return err
		}
	}
	return nil
}

// Edit is a change to a task. What is nil stays as it is.
type Edit struct {
	Title, Goal, Acceptance, Agent *string
	Priority                       *task.Priority
	// After is added to what the task comes after, and NotAfter is taken from it.
	After, NotAfter []task.ID
}

// Edit changes tasks: all of them, or none. A priority can be changed at any time, and the rest unless a task is
// under way or merged.
func (b Backlog) Edit(ctx context.Context, ids []task.ID, e Edit) error {
	return b.Registry.Update(ctx, func(tx *registry.Tx) error {
		if err := b.checkKnown(ctx, tx, e.After); err != nil {
			return err
		}
		for _, id := range ids {
			if _, err := b.changeIn(ctx, tx, id, e.apply(ctx)); err != nil {
				return err
			}
		}
		if len(e.After) == 0 {
			return nil
		}
		board, err := tx.Board(ctx, b.Workspace)
		if err != nil {
			return err
		}
		return board.CheckCycles()
	})
}

func (e Edit) apply(ctx context.Context) change {
	return func(tx *registry.Tx, t *task.Task) error {
		old := *t
		oldSpec, err := tx.TaskSpec(ctx, t.Workspace, t.ID)
		if err != nil {
			return err
		}
		spec := task.Spec{Goal: *cmp.Or(e.Goal, &oldSpec.Goal), Acceptance: *cmp.Or(e.Acceptance, &oldSpec.Acceptance)}
		t.Title, t.Agent = strings.TrimSpace(*cmp.Or(e.Title, &t.Title)), strings.ToLower(*cmp.Or(e.Agent, &t.Agent))
		t.Priority = *cmp.Or(e.Priority, &t.Priority)
		dropped := func(id task.ID) bool { return slices.Contains(e.NotAfter, id) }
		t.After = slices.DeleteFunc(sorted(slices.Concat(t.After, e.After)), dropped)
		if spec == oldSpec && t.Title == old.Title && t.Agent == old.Agent && slices.Equal(t.After, old.After) {
			return nil
		}
		if err := cmp.Or(t.Editable(), task.CheckTitle(t.Title), spec.Check()); err != nil {
			return err
		}
		t.Reworded()
		return tx.SaveTaskSpec(ctx, *t, spec)
	}
}

// Hold keeps tasks from going on. One that is under way loses its agents, and keeps its work.
func (b Backlog) Hold(ctx context.Context, ids []task.ID) error {
	return b.takeAway(ctx, ids, func(_ *registry.Tx, t *task.Task) error { return t.Hold() })
}

// Cancel ends tasks, and keeps their work.
func (b Backlog) Cancel(ctx context.Context, ids []task.ID) error {
	return b.takeAway(ctx, ids, func(_ *registry.Tx, t *task.Task) error { return t.Cancel("cancelled on request") })
}

// Retry has tasks begin again.
func (b Backlog) Retry(ctx context.Context, ids []task.ID) error {
	return b.steer(ctx, ids, func(_ *registry.Tx, t *task.Task) error { return t.Retry() })
}

// Release lets held and paused tasks go on. A ruling settles the dispute on which one has paused.
func (b Backlog) Release(ctx context.Context, ids []task.ID, ruling string) error {
	if err := loop.CheckRuling(ruling); err != nil {
		return err
	}
	return b.steer(ctx, ids, func(tx *registry.Tx, t *task.Task) error {
		if err := rule(ctx, tx, *t, ruling); err != nil {
			return err
		}
		return t.Release()
	})
}

func rule(ctx context.Context, tx *registry.Tx, t task.Task, ruling string) (err error) {
	var l loop.Loop
	if t.Loop != "" && t.Afresh == "" && !t.Status.Lost() {
		l, err = tx.Loop(ctx, t.Loop)
	}
	switch awaited := l.Phase == loop.AwaitingRuling; {
	case err != nil, !awaited && ruling == "":
		return err
	case !awaited:
		return fmt.Errorf("%s waits for no ruling", t.ID)
	case ruling == "":
		return fmt.Errorf(`%s waits for your ruling: give it with --ruling "..."`, t.ID)
	}
	if err := l.Resume(loop.Resumption{Ruling: ruling}); err != nil {
		return err
	}
	return tx.SaveLoop(ctx, &l)
}

// steer makes a person's change to all of some tasks, or to none.
func (b Backlog) steer(ctx context.Context, ids []task.ID, act change) error {
	return b.Registry.Update(ctx, func(tx *registry.Tx) error {
		for _, id := range ids {
			if _, err := b.changeIn(ctx, tx, id, act); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeAway steers tasks out of their rounds. If their run has no process to stop their agents, it does that too.
func (b Backlog) takeAway(ctx context.Context, ids []task.ID, act change) error {
	var agents []session.Name
	err := b.steer(ctx, ids, func(tx *registry.Tx, t *task.Task) error {
		agents = append(agents, t.Seat.Creator, t.Seat.Reviewer)
		return act(tx, t)
	})
	if err != nil {
		return err
	}
	stored, err := b.Registry.Backlog(ctx, b.Workspace)
	if err != nil || stored.Run.Owner.Life() != proc.Gone {
		return err
	}
	return b.dismiss(ctx, slices.DeleteFunc(agents, func(name session.Name) bool { return name == "" })...)
}

// Diff writes a task's commits, and then its work that is not merged.
func (b Backlog) Diff(ctx context.Context, t task.Task, w io.Writer) error {
	patches := t.Patches()
	if len(patches) == 0 && t.Status != task.Merged {
		return fmt.Errorf("%s is %s, and has no work yet", t.ID, t.Status)
	}
	if len(patches) == 0 {
		return nil
	}
	repo, err := git.Open(ctx, git.Place{Workspace: b.Workspace}.Home(), b.Environ)
	if err != nil {
		return err
	}
	for _, p := range patches {
		if err := repo.Diff(ctx, git.Hash(p.From), git.Hash(p.To), w); err != nil {
			return err
		}
	}
	return nil
}
