package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
)

func taskHoldCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold ID...",
		Short: "Keep tasks from going on until they are released",
		Long: "Keep tasks from going on until they are released.\n" +
			"One that is under way loses its agents, and keeps its work.",
		Example: "  mam task hold t3 t4",
	}
	fits := func(t task.Task) bool { return t.Status != task.Held && t.Hold() == nil }
	f.onTasks(cmd, rescuing, fits, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		return f.taskReporter(c).change(ctx, ids, c.Backlog.Hold, becomes("is held"))
	})
	return cmd
}
