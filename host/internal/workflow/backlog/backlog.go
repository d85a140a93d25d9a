// Package backlog carries out package task's rules: it keeps a workspace's tasks, takes each through its rounds in
// checkouts and sessions that it lends, and merges what passes.
//
// A run is a process of its own, since agents, the gate and signing need the caller's whole environment, which is never
// stored. All else is in the registry and under refs, so a new process takes up a run wherever the last was killed.
package backlog

import (
	"cmp"
	"context"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// Backlog acts on one workspace's tasks, for one caller.
type Backlog struct {
	Registry  *registry.Registry
	Workspace string
	// Environ is the caller's whole environment.
	Environ []string
}

// change alters a task, in the transaction that has read it.
type change func(*registry.Tx, *task.Task) error

func (b Backlog) change(ctx context.Context, id task.ID, act change) (t task.Task, err error) {
	err = b.Registry.Update(ctx, func(tx *registry.Tx) error {
		t, err = b.changeIn(ctx, tx, id, act)
		return err
	})
	return t, err
}

// changeIn reads, changes and stores a task, and logs a new status.
func (b Backlog) changeIn(ctx context.Context, tx *registry.Tx, id task.ID, act change) (task.Task, error) {
	t, err := tx.Task(ctx, b.Workspace, id)
	if err != nil {
		return t, err
	}
	before := t.Status
	if err := act(tx, &t); err != nil {
		return t, err
	}
	if err := tx.SaveTask(ctx, &t); err != nil || t.Status == before {
		return t, err
	}
	news := string(t.Status)
	if about := cmp.Or(t.Detail, t.Commit[:min(len(t.Commit), 12)]); about != "" {
		news += ": " + about
	}
	_, err = tx.Note(ctx, b.Workspace, id.Owner(), news)
	return t, err
}
