package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
)

func taskRetryCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry ID...",
		Short: "Have failed, cancelled, reverted or paused tasks begin again",
		Long: "Have failed, cancelled, reverted or paused tasks begin again, from the branch's tip and with all " +
			"their rounds.\n" +
			"It is refused in a session's pane.",
		Example: "  mam task retry t3",
	}
	fits := func(t task.Task) bool { return !t.Status.Pending() && t.Retry() == nil }
	f.onTasks(cmd, ordinary, fits, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		if err := c.RefuseInPane("task retry"); err != nil {
			return err
		}
		return f.taskReporter(c).change(ctx, ids, c.Backlog.Retry, becomes("is to begin again"))
	})
	return cmd
}
