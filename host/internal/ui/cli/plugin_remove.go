package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
)

type pluginRemoveOptions struct {
	consent consentFlag

	out      *printer
	plugins  *adapter.Pool
	registry *registry.Registry
}

func pluginRemoveCommand(f *factory) *cobra.Command {
	o := pluginRemoveOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete an installed adapter, and return to the shipped one if there is one",
		Example: "  mam plugin remove acme --yes",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.plugins = c.Plugins
			o.registry = c.Registry
			return o.run(ctx, args[0])
		}),
	}
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o pluginRemoveOptions) run(ctx context.Context, name string) error {
	ask := func(ctx context.Context, c install.Change) error {
		return o.consent.ask(ctx, fmt.Sprintf("Delete every installed version of plugin %s?", c.Name))
	}
	change, err := install.Installer{Plugins: o.plugins, Consent: ask}.Remove(ctx, o.registry, name)
	if err != nil {
		return err
	}
	return printChange(o.out, change)
}
