// Package backlog carries out package task's rules: it keeps a workspace's tasks, takes each through its rounds in
// checkouts and sessions that it lends or on workers, and merges what passes. On a worker, it does the steps.
//
// A run is a process of its own, since agents, the gate and signing need the caller's whole environment, which is never
// stored. All else is in the registry and under refs, so a new process takes up a run wherever the last was killed.
package backlog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	needs "mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/review"
)

// Backlog acts on one workspace's tasks, for one caller.
type Backlog struct {
	Registry  *registry.Registry
	Workspace string
	Rounds    review.Driver
	Jobs      *dispatch.Dispatcher
	Sessions  *launch.Launcher
	// Supervise starts a supervisor if there is work for one.
	Supervise func(context.Context) error
	Log       hclog.Logger
	// Mam is this program.
	Mam string
	// Environ is the caller's whole environment.
	Environ []string
}

// Read returns the workspace's tasks and its run.
func (b Backlog) Read(ctx context.Context) (*task.Board, task.Backlog, error) {
	stored, err := b.Registry.Backlog(ctx, b.Workspace)
	if err != nil {
		return nil, stored, err
	}
	board, err := b.Registry.Board(ctx, b.Workspace)
	return board, stored, err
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
	if t.Loop != "" && (t.Status.Lost() || t.Afresh != "" || t.Dropped) {
		err = changeLoop(ctx, tx, t.Loop, func(l *loop.Loop) error {
			_ = l.Cancel("its task has given it up") // it may have ended already
			return nil
		})
	}
	if err != nil {
		return t, err
	}
	if err := tx.SaveTask(ctx, &t); err != nil || t.Status == before {
		return t, err
	}
	news := string(t.Status)
	if about := cmp.Or(t.Detail, t.Commit[:min(len(t.Commit), 12)]); about != "" {
		news += ": " + about
	}
	return t, tx.Mark(ctx, b.Workspace, id.Owner(), news, markOfStatus(t))
}

// changeBacklog reads and changes the workspace's backlog, and stores it if it is then another.
func (b Backlog) changeBacklog(ctx context.Context, change func(*registry.Tx, *task.Backlog) error) error {
	return b.Registry.Update(ctx, func(tx *registry.Tx) error {
		stored, err := tx.Backlog(ctx, b.Workspace)
		if err != nil {
			return err
		}
		changed := stored
		changed.Lines = map[string]task.Line{}
		maps.Copy(changed.Lines, stored.Lines)
		if err := change(tx, &changed); err != nil {
			return err
		}
		sameLine := func(x, y task.Line) bool { return reflect.DeepEqual(x, y) }
		if maps.EqualFunc(changed.Lines, stored.Lines, sameLine) && reflect.DeepEqual(changed.Run, stored.Run) {
			return nil
		}
		err = tx.SaveBacklog(ctx, b.Workspace, changed)
		if err != nil || stored.Run.Stage != task.Running || changed.Run.Stage != task.Ended {
			return err
		}
		return b.tellEnd(ctx, tx, changed.Run)
	})
}

// tellEnd has the person told how a run has ended.
func (b Backlog) tellEnd(ctx context.Context, tx *registry.Tx, run task.Run) error {
	board, err := tx.Board(ctx, b.Workspace)
	if err != nil {
		return err
	}
	end := needs.EndOf(run, board)
	e := job.Aside(needs.RunEnded, end.String(), run.Ended)
	return tx.AddNotice(ctx, needs.Notice{Notice: run.Plan.Terms.Notice(e, b.Workspace, ""), Run: end})
}

func (b Backlog) changeRun(ctx context.Context, change func(*registry.Tx, *task.Run) error) error {
	return b.changeBacklog(ctx, func(tx *registry.Tx, backlog *task.Backlog) error { return change(tx, &backlog.Run) })
}

// note logs something about the run as a whole.
func (b Backlog) note(ctx context.Context, format string, args ...any) {
	news := fmt.Sprintf(format, args...)
	if err := b.Registry.Update(ctx, func(tx *registry.Tx) error { return b.noteIn(ctx, tx, news) }); err != nil {
		b.Log.Warn(news, "error", err)
	}
}

func (b Backlog) noteIn(ctx context.Context, tx *registry.Tx, news ...string) error {
	for _, words := range news {
		if _, err := tx.Note(ctx, b.Workspace, task.TheRun, text.Line(words, 1000)); err != nil {
			return err
		}
	}
	return nil
}
