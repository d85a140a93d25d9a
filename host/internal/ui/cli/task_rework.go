package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskReworkOptions struct {
	file string

	stdin    io.Reader
	backlog  backlog.Backlog
	reporter taskReporter
}

func taskReworkCommand(f *factory) *cobra.Command {
	o := taskReworkOptions{stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:   "rework ID TEXT",
		Short: "Send a merged or failed task back to its agents, with your words",
		Long: "Send a merged or failed task back to its agents, with your words.\n" +
			"They go on from its work, through the gate and the review, and a merged task gets one more commit. " +
			"It is refused in a session's pane.",
		Example: `  mam task rework t3 "keep the old flag working, with a warning"
  mam task rework t3 --file comments.md`,
		Args: checked(func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || (len(args) > 1) == (o.file != "") {
				return errors.New("name one task, and then say what is to change, in quotes or else with --file")
			}
			if len(args) == 1 {
				return nil
			}
			_, notID := task.ParseID(args[1])
			if notID == nil && strings.HasPrefix(args[1], "t") || args[1] == "..." {
				return fmt.Errorf("%q is not what is to change: name one task, and then say that in quotes", args[1])
			}
			return nil
		}),
		ValidArgsFunction: at(0, f.taskCompleter(func(t task.Task) bool { return t.Reworkable() == nil })),
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			if err := c.RefuseInPane("task rework"); err != nil {
				return err
			}
			o.backlog = c.Backlog
			o.reporter = f.taskReporter(c)
			return o.run(ctx, args[0], strings.Join(args[1:], " "))
		}),
	}
	cmd.Flags().StringVar(&o.file, "file", "", "read your words from `FILE`, or with - from standard input")
	return cmd
}

func (o taskReworkOptions) run(ctx context.Context, name, words string) error {
	id, err := task.ParseID(name)
	if err != nil {
		return err
	}
	if o.file != "" {
		read, err := input.File(ctx, o.stdin, o.file, task.MaxRework)
		if err != nil {
			return fmt.Errorf("read your words: %w", err)
		}
		words = string(read)
	}
	rework := func(ctx context.Context, _ []task.ID) error { return o.backlog.Rework(ctx, id, words) }
	return o.reporter.change(ctx, []task.ID{id}, rework, func(was, _ task.Task) string {
		switch {
		case was.Status.Pending() && was.Reworking():
			return "has these words as well"
		case was.Commit != "":
			return "is sent back, and its work so far stays merged"
		}
		return "is sent back"
	})
}
