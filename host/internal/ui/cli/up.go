package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/sdk"
)

type upOptions struct {
	permissions sdk.Permissions

	roll  rollCall
	usher usher
}

func upCommand(f *factory) *cobra.Command {
	var o upOptions
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Start the team in mam.yaml, resuming the members that exist",
		Example: "  mam up\n  mam up --permissions auto",
		Args:    noArgs,
		RunE: f.onTeam(ordinary, func(ctx context.Context, c *core.Core, t team.Team) error {
			o.roll = f.rollCall(c)
			o.usher = f.usher(c.Sessions)
			return o.run(ctx, t)
		}),
	}
	cmd.Flags().Var((*permissionsFlag)(&o.permissions), "permissions",
		permissionsHelp+" (default: ask, or what a resumed member had)")
	return cmd
}

func (o upOptions) run(ctx context.Context, t team.Team) error {
	outcomes := t.Up(ctx, o.permissions)
	for i := range outcomes {
		member := &outcomes[i]
		member.Session, member.Err = o.usher.pastDialogs(ctx, member.Session, member.Err)
	}
	return o.roll.print(ctx, t, outcomes)
}
