package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
)

func loopShowCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Show a loop's rounds, verdicts and reports",
		Example: "  mam loop show",
	}
	f.onLoop(cmd, rescuing, func(ctx context.Context, c *core.Core, l loop.Loop) error {
		return f.loopFollower(c).print(ctx, l, true)
	})
	return cmd
}
