package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/workflow/team"
)

type downOptions struct {
	roll     rollCall
	detacher detacher
}

func downCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop the team in mam.yaml and its open jobs, and keep it resumable",
		Example: "  mam down",
		Args:    noArgs,
		RunE: f.onTeam(urgent, func(ctx context.Context, c *core.Core, t team.Team) error {
			return downOptions{roll: f.rollCall(c), detacher: f.detacher(c.Mam)}.run(ctx, t)
		}),
	}
	new(consentFlag).add(cmd, f.streams) // down asks nothing, but leaveFirst passes the flag
	cmd.Flag("yes").Hidden = true
	return cmd
}

func (o downOptions) run(ctx context.Context, t team.Team) error {
	sessions, err := t.Sessions(ctx)
	if err != nil {
		return err
	}
	left, err := o.detacher.leaveFirst(sessions...)
	if left {
		return err
	}
	return o.roll.print(ctx, t, t.Down(ctx))
}
