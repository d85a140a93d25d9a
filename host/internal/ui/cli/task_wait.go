package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
)

func taskWaitCommand(f *factory) *cobra.Command {
	var limit durationFlag
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Follow the run until it ends or waits for you, and exit with its code",
		Long: "Follow the run until it ends or waits for you, and exit with its code.\n" +
			"A run that was waiting tries again at once, and one whose process has gone gets a new one.",
		Example: "  mam task wait --for 10m",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			if err := c.Backlog.Nudge(ctx); err != nil {
				return err
			}
			return f.runFollower(c).follow(ctx, time.Duration(limit))
		}),
	}
	cmd.Flags().Var(&limit, "for", "give up after this long with exit 7; the run goes on")
	return cmd
}
