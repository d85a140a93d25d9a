package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ui/view"
)

type taskListOptions struct {
	all bool

	out       *printer
	workspace string
	registry  *registry.Registry
}

func taskListCommand(f *factory) *cobra.Command {
	o := taskListOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tasks that are still to be merged, and say how the run stands",
		Example: "  mam task list\n  mam task list --all --json",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.registry = c.Registry
			return o.run(ctx)
		}),
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "list the merged and cancelled tasks too")
	return cmd
}

func (o taskListOptions) run(ctx context.Context) error {
	board, err := o.registry.Board(ctx, o.workspace)
	if err != nil {
		return err
	}
	stored, err := o.registry.Backlog(ctx, o.workspace)
	if err != nil {
		return err
	}
	listed, leftOut := view.Listed(board, o.all)
	err = o.out.print(view.OfTasks(board, listed), func(w io.Writer) {
		if len(listed) > 0 {
			var page strings.Builder
			taskTable(&page, board, listed)
			fmt.Fprint(w, o.out.aimed(page.String()))
		}
	})
	if board.Len() == 0 {
		o.out.say(`No tasks here. Add one with: mam task add "TITLE"`)
		return err
	}
	if len(leftOut) > 0 {
		o.out.say("Left out: %s. --all lists them.", leftOut)
	}
	run := view.OfRun(stored)
	o.out.say("%s", run.Standing())
	for _, need := range run.Needs {
		o.out.say("It needs you: %s", need)
	}
	sayHowToGoOn(o.out, board, run)
	return err
}
