package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskRevertOptions struct {
	gate    string
	consent consentFlag

	out      *printer
	backlog  backlog.Backlog
	settle   func(context.Context, task.Run) (task.Run, error)
	reporter taskReporter
}

func taskRevertCommand(f *factory) *cobra.Command {
	o := taskRevertOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "revert ID...",
		Short: "Take merged tasks out again, through the gate",
		Long: "Take merged tasks out again, each with a commit that has passed the gate.\n" +
			"If other merged tasks depend on them, it names those and asks first. It is refused in a session's pane.",
		Example: "  mam task revert t3",
	}
	cmd.Flags().StringVar(&o.gate, "validate", "", "the gate, as a shell `COMMAND` (default: the last run's)")
	o.consent.add(cmd, f.streams)
	fits := func(t task.Task) bool { return t.Revertible() == nil }
	f.onTasks(cmd, ordinary, fits, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		if err := c.RefuseInPane("task revert"); err != nil {
			return err
		}
		o.backlog = c.Backlog
		o.settle = c.SettleLanding
		o.reporter = f.taskReporter(c)
		return o.run(ctx, ids)
	})
	return cmd
}

func (o taskRevertOptions) run(ctx context.Context, ids []task.ID) error {
	board, _, err := o.backlog.Read(ctx)
	if err != nil {
		return err
	}
	due, err := board.ToRevert(ids)
	if err == nil && len(due) > 0 {
		err = o.nameDependents(ctx, ids, board.MergedAfter(ids...))
	}
	if err != nil {
		return err
	}
	revert := func(ctx context.Context, ids []task.ID) error {
		return o.backlog.Revert(ctx, backlog.RevertRequest{
			Tasks: ids, Gate: strings.TrimSpace(o.gate), Settle: o.settle, Say: o.out.say,
		})
	}
	return o.reporter.change(ctx, ids, revert, func(was, is task.Task) string {
		if was.Status == is.Status {
			return "is reverted already"
		}
		last := is.Commits[len(is.Commits)-1]
		return fmt.Sprintf("is reverted on %s, by %.12s", last.Into, last.Hash)
	})
}

func (o taskRevertOptions) nameDependents(ctx context.Context, ids []task.ID, dependents []task.Task) error {
	if len(dependents) == 0 {
		return nil
	}
	named := task.Join(ids, " ")
	o.out.say("These merged tasks depend on %s:", task.Join(ids, ", "))
	all := named
	for _, t := range dependents {
		o.out.say("  %s  %s", t.ID, text.Line(t.Title, 100))
		all += " " + t.ID.String()
	}
	o.out.say("To take them out too: mam task revert %s", all)
	return o.consent.ask(ctx, fmt.Sprintf("Revert %s, and leave those merged?", named))
}
