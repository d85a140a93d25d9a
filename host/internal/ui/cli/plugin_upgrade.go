package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
)

type pluginUpgradeOptions struct {
	source  sourceFlags
	consent consentFlag

	out       *printer
	installer install.Installer
}

func pluginUpgradeCommand(f *factory) *cobra.Command {
	o := pluginUpgradeOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "upgrade [NAME] [SOURCE]",
		Short: "Switch an adapter to another version, without disturbing its jobs",
		Example: `  mam plugin upgrade mam-plugin-acme_1.3.0_linux_amd64.tar.gz
  mam plugin upgrade acme    # from where it was last installed`,
		Args: checked(cobra.RangeArgs(1, 2)),
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.installer = f.installer(c, o.consent, "Upgrade to")
			return o.run(ctx, args)
		}),
	}
	o.source.add(cmd)
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o pluginUpgradeOptions) run(ctx context.Context, args []string) error {
	req, err := o.source.request(args)
	if err != nil {
		return err
	}
	if _, err := o.installer.Plugins.Find(req.Source); err == nil && len(args) == 1 {
		req.Name = req.Source
		req.Source = ""
	}
	change, err := o.installer.Upgrade(ctx, req)
	if err != nil {
		return err
	}
	return printChange(o.out, change)
}
