package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
)

func loopWaitCommand(f *factory) *cobra.Command {
	var limit durationFlag
	cmd := &cobra.Command{
		Use:     "wait [ID]",
		Short:   "Follow a loop until it ends or pauses, and exit with its code",
		Example: "  mam loop wait --for 10m",
	}
	cmd.Flags().Var(&limit, "for", "give up after this long with exit 7; the loop goes on")
	f.onOwnLoop(cmd, rescuing, "mam task wait", func(ctx context.Context, c *core.Core, l loop.Loop) error {
		return f.loopFollower(c).follow(ctx, l, time.Duration(limit))
	})
	return cmd
}
