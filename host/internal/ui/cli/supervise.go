package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/proc"
)

func superviseCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:    proc.SupervisorCommand,
		Hidden: true,
		RunE: f.everywhere(func(ctx context.Context, c *core.Core, _ []string) error {
			return c.Supervise(ctx)
		}),
	}
}
