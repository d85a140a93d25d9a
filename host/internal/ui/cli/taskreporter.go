package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// taskReporter tells how tasks stand after a command has changed them.
type taskReporter struct {
	out       *printer
	workspace string
	registry  *registry.Registry
}

func (f *factory) taskReporter(c *core.Core) taskReporter {
	return taskReporter{out: f.out, workspace: c.Place.Workspace, registry: c.Registry}
}

// change makes a change to some tasks, and reports on each. did words it for a task as it was and as it is.
func (r taskReporter) change(
	ctx context.Context, ids []task.ID, act func(context.Context, []task.ID) error,
	did func(was, is task.Task) string,
) error {
	board, err := r.registry.Board(ctx, r.workspace)
	if err != nil {
		return err
	}
	before, err := tasksOn(board, ids)
	if err != nil {
		return err
	}
	if err := act(ctx, ids); err != nil {
		return err
	}
	if err := r.registry.Refresh(ctx, r.workspace, board); err != nil {
		return err
	}
	after, err := tasksOn(board, ids)
	if err != nil {
		return err
	}
	dependents := view.Dependents(board)
	for i, t := range after {
		r.tell(board, t, did(before[i], t))
		waiting := slices.DeleteFunc(dependents[t.ID], func(id task.ID) bool {
			other, _ := board.Get(id)
			return other.Status == task.Merged || other.Status == task.Reverted
		})
		if len(waiting) > 0 && (t.Status == task.Held || t.Status.Lost()) {
			r.out.say("That holds back %s.", text.Some(view.All(waiting, task.ID.String)))
		}
	}
	if err := printEach(r.out, view.OfTasks(board, after), nil); err != nil {
		return err
	}
	return r.advise(ctx, board, after)
}

// tell says what was done to a task, and what the task now waits for.
func (r taskReporter) tell(board *task.Board, t task.Task, done string) {
	var more string
	switch t.Status {
	case task.Waiting:
		more = "It comes " + board.Explain(t) + "."
	case task.Held, task.Failed, task.Cancelled:
		if t.Work.Ref != "" {
			more = fmt.Sprintf("Its work is kept in %s. ", t.Work.Ref)
		}
		more += view.NextForTask(t, loop.Loop{})
	default:
	}
	r.out.say("%s", strings.TrimSpace(fmt.Sprintf("%s %s. %s", t.ID, done, more)))
}

// advise says how to get some tasks going, if any is due to be done and no process will see to it.
func (r taskReporter) advise(ctx context.Context, board *task.Board, tasks []task.Task) error {
	if !slices.ContainsFunc(tasks, func(t task.Task) bool {
		return t.Status.Pending() || t.Seat.Taken() || t.Status.UnderWay()
	}) {
		return nil
	}
	stored, err := r.registry.Backlog(ctx, r.workspace)
	if err != nil {
		return err
	}
	run := view.OfRun(stored)
	if run.Stranded() {
		r.out.say("%s", run.Standing())
	}
	sayHowToGoOn(r.out, board, run)
	return nil
}

// becomes words a change of status, for [taskReporter.change].
func becomes(done string) func(was, is task.Task) string {
	return func(was, is task.Task) string {
		if was.Status == is.Status || was.Status.Pending() && is.Status.Pending() {
			return fmt.Sprintf("is %s already", is.Status)
		}
		return done
	}
}
