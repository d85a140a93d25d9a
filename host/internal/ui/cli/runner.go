package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/remote"
)

// runnerCommand is the hidden command by which a worker has one job done by the command in its config.
func runnerCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:    remote.RunnerCommand,
		Hidden: true,
		Args:   cobra.MinimumNArgs(2),
		RunE: f.everywhere(func(ctx context.Context, c *core.Core, args []string) error {
			return c.Runner().Run(ctx, job.ID(args[0]), args[1:], f.environ)
		}),
	}
}
