package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskTickOptions struct {
	file string

	out     *printer
	folder  string
	backlog backlog.Backlog
}

func taskTickCommand(f *factory) *cobra.Command {
	o := taskTickOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "tick [ID...]",
		Short: "Tick the boxes, or close the beads, that landed tasks came from",
		Long: "Tick the boxes, or close the beads, that landed tasks came from. " +
			"Nothing else in a file is changed, and nothing is committed.",
		Example:           "  mam task tick",
		ValidArgsFunction: f.taskCompleter(task.Task.Landed),
		RunE: f.onLandable("task tick", func(ctx context.Context, c *core.Core, ids []task.ID) error {
			o.folder = c.Place.Checkout()
			o.backlog = c.Backlog
			return o.run(ctx, ids)
		}),
	}
	cmd.Flags().StringVar(&o.file, "file", "", "the check list's `PATH`, if it has moved or came through a pipe")
	return cmd
}

func (o taskTickOptions) run(ctx context.Context, ids []task.ID) error {
	if err := o.backlog.Survey(ctx); err != nil {
		return err
	}
	board, _, err := o.backlog.Read(ctx)
	if err != nil {
		return err
	}
	named, err := tasksOn(board, ids)
	if err != nil {
		return err
	}
	for _, t := range named {
		if !board.Delivered(t) {
			return fmt.Errorf("%s is %s, and only a task that is merged and landed is ticked: see `mam task land`",
				t.ID, t.Status)
		}
	}
	untold, err := o.backlog.UntoldIn(ctx, o.folder, ids, o.file)
	if err != nil {
		return err
	}
	if untold.Empty() && len(untold.Unfound) == 0 {
		o.out.say("Nothing to tick: no landed task has an open box or bead. For a list that was piped in, give --file.")
	}
	err = tick(ctx, o.out, o.backlog, untold)
	for _, unfound := range untold.Unfound {
		// An item that the user has deleted for good must not fail every later call.
		if len(ids) == 0 {
			o.out.warn("%v", unfound)
		} else {
			err = errors.Join(err, unfound)
		}
	}
	if err != nil {
		return err
	}
	return o.out.print(struct {
		Tasks []task.ID `json:"tasks"`
	}{append([]task.ID{}, untold.Tasks...)}, nil)
}

func tick(ctx context.Context, out *printer, b backlog.Backlog, untold backlog.Untold) error {
	news, err := b.Tick(ctx, untold)
	for _, line := range news {
		out.say("%s", line)
	}
	return err
}
