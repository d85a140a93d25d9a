package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
)

func taskReleaseCommand(f *factory) *cobra.Command {
	var ruling string
	cmd := &cobra.Command{
		Use:   "release ID...",
		Short: "Let held and paused tasks go on",
		Long: "Let held and paused tasks go on.\n" +
			"For one that has paused on a change to a protected path, this accepts that change. " +
			"It is refused in a session's pane.",
		Example: "  mam task release t3 t4\n" +
			`  mam task release t5 --ruling "the reviewer is right: keep the old name"`,
	}
	cmd.Flags().StringVar(&ruling, "ruling", "", "your ruling on the dispute on which a task has paused, as `TEXT`")
	fits := func(t task.Task) bool { return t.Status == task.Held || t.Status == task.Paused }
	f.onTasks(cmd, ordinary, fits, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		if err := c.RefuseInPane("task release"); err != nil {
			return err
		}
		release := func(ctx context.Context, ids []task.ID) error { return c.Backlog.Release(ctx, ids, ruling) }
		return f.taskReporter(c).change(ctx, ids, release, func(was, is task.Task) string {
			if !fits(was) {
				return fmt.Sprintf("is %s, and needs no release", is.Status)
			}
			return "is released"
		})
	})
	return cmd
}
