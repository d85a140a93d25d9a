package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

func taskCommand(f *factory) *cobra.Command {
	return family("task", "Keep a backlog of tasks, and have agents take each to a reviewed, tested commit",
		`  mam task add "make the parser accept tabs"
  mam task list`,
		taskAddCommand(f),
		taskImportCommand(f),
		taskPlanCommand(f),
		taskRunCommand(f),
		taskWaitCommand(f),
		taskStopCommand(f),
		taskLandCommand(f),
		taskTickCommand(f),
		taskListCommand(f),
		taskShowCommand(f),
		taskDiffCommand(f),
		taskEditCommand(f),
		taskHoldCommand(f),
		taskReleaseCommand(f),
		taskCancelCommand(f),
		taskRetryCommand(f),
		taskReworkCommand(f),
		taskRevertCommand(f),
	)
}

// onTasks makes cmd a command about the tasks that its arguments name. A shell is offered those that fit.
func (f *factory) onTasks(
	cmd *cobra.Command, s stance, fits func(task.Task) bool, run func(context.Context, *core.Core, []task.ID) error,
) {
	cmd.Args = checked(func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name a task, such as t1: `mam task list` shows them")
		}
		return nil
	})
	cmd.ValidArgsFunction = f.taskCompleter(fits)
	cmd.RunE = f.connected(s, func(ctx context.Context, c *core.Core, args []string) error {
		ids, err := task.ParseIDs(args)
		if err != nil {
			return err
		}
		return run(ctx, c, ids)
	})
}

func anyTask(task.Task) bool { return true }

// tasksOn returns some of a board's tasks, or names the first that it lacks.
func tasksOn(board *task.Board, ids []task.ID) (tasks []task.Task, err error) {
	tasks = make([]task.Task, len(ids))
	for i, id := range ids {
		tasks[i], err = board.Get(id)
		if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// printEach prints one object where one task was named, and otherwise an array.
func printEach[T any](out *printer, results []T, human func(io.Writer)) error {
	if len(results) == 1 {
		return out.print(results[0], human)
	}
	return out.print(results, human)
}

// sayHowToGoOn names the command that the tasks wait for, if there are any that no process will take up.
func sayHowToGoOn(out *printer, board *task.Board, run view.Run) {
	counts := view.CountsOf(board)
	switch due := counts[task.Ready] + counts[task.Working] + counts[task.Reviewing] + counts[task.Merging]; {
	case run.Stranded():
		out.say(view.TakeUpRun)
	case !run.Open && due > 0:
		out.say("Start the work with: %s", run.Again)
	}
}
