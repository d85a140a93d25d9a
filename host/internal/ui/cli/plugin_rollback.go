package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
)

type pluginRollbackOptions struct {
	consent consentFlag

	out       *printer
	installer install.Installer
}

func pluginRollbackCommand(f *factory) *cobra.Command {
	o := pluginRollbackOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "rollback NAME",
		Short:   "Return an adapter to its previous version",
		Example: "  mam plugin rollback acme",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.installer = f.installer(c, o.consent, "Roll back to")
			return o.run(ctx, args[0])
		}),
	}
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o pluginRollbackOptions) run(ctx context.Context, name string) error {
	change, err := o.installer.Rollback(ctx, name)
	if err != nil {
		return err
	}
	return printChange(o.out, change)
}
