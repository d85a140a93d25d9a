package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
)

func taskCancelCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel ID...",
		Short: "End tasks; their work so far is kept",
		Long: "End tasks; their work so far is kept.\n" +
			"What comes after one waits until it is retried, or is edited with --not-after. " +
			"A merged task that is being reworked stays merged, without the rework.",
		Example: "  mam task cancel t3",
	}
	fits := func(t task.Task) bool {
		return t.Status != task.Cancelled && t.Status != task.Merged && t.Cancel("") == nil
	}
	f.onTasks(cmd, rescuing, fits, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		return f.taskReporter(c).change(ctx, ids, c.Backlog.Cancel, func(was, is task.Task) string {
			if is.Status == task.Merged {
				return "stays merged, and its rework is cancelled"
			}
			return becomes("is cancelled")(was, is)
		})
	})
	return cmd
}
