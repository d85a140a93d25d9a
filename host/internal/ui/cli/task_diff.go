package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskDiffOptions struct {
	out       *printer
	streams   Streams
	workspace string
	registry  *registry.Registry
	backlog   backlog.Backlog
}

func taskDiffCommand(f *factory) *cobra.Command {
	o := taskDiffOptions{out: f.out, streams: f.streams}
	cmd := &cobra.Command{
		Use:     "diff ID...",
		Short:   "Print the commits of merged tasks, or the work that others have so far",
		Example: "  mam task diff t3 | less",
	}
	hasWork := func(t task.Task) bool { return len(t.Patches()) > 0 }
	f.onTasks(cmd, rescuing, hasWork, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		o.workspace = c.Place.Workspace
		o.registry = c.Registry
		o.backlog = c.Backlog
		return o.run(ctx, ids)
	})
	return cmd
}

type taskDiff struct {
	TaskID task.ID `json:"task_id"`
	Diff   string  `json:"diff"`
}

func (o taskDiffOptions) run(ctx context.Context, ids []task.ID) error {
	board, err := o.registry.Board(ctx, o.workspace)
	if err != nil {
		return err
	}
	tasks, err := tasksOn(board, ids)
	if err != nil {
		return err
	}
	var diffs []taskDiff
	for _, t := range tasks {
		var kept strings.Builder
		var w io.Writer = &kept
		if !o.out.json && !o.streams.OutIsTerminal {
			// A patch has to stay byte for byte.
			w = o.streams.Out
		}
		if err := o.backlog.Diff(ctx, t, w); err != nil {
			return err
		}
		if t.Status == task.Merged && t.Commit == "" {
			o.out.say("%s needed no change.", t.ID)
		}
		diffs = append(diffs, taskDiff{t.ID, kept.String()})
	}
	return printEach(o.out, diffs, func(w io.Writer) {
		for _, d := range diffs {
			fmt.Fprint(w, d.Diff)
		}
	})
}
