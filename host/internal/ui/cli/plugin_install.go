package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
)

type pluginInstallOptions struct {
	source  sourceFlags
	consent consentFlag

	out       *printer
	installer install.Installer
}

func pluginInstallCommand(f *factory) *cobra.Command {
	o := pluginInstallOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "install [NAME] SOURCE",
		Short: "Install an adapter from a binary, an archive or a git repository",
		Example: `  mam plugin install ./mam-plugin-acme
  mam plugin install mam-plugin-acme_1.2.0_linux_amd64.tar.gz --sha256 "$SUM" --yes
  mam plugin install https://example.com/mam-plugin-acme.git`,
		Args: checked(cobra.RangeArgs(1, 2)),
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.installer = f.installer(c, o.consent, "Install")
			return o.run(ctx, args)
		}),
	}
	o.source.add(cmd)
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o pluginInstallOptions) run(ctx context.Context, args []string) error {
	req, err := o.source.request(args)
	if err != nil {
		return err
	}
	change, err := o.installer.Install(ctx, req)
	if err != nil {
		return err
	}
	return printChange(o.out, change)
}
