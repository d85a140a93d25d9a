package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/doctor"
)

func (a *app) pluginCommand() *cobra.Command {
	return family("plugin", "Look after the agents' adapters", "  mam plugin list", a.pluginNewCommand(),
		a.pluginTestCommand(), &cobra.Command{
			Use:     "list",
			Short:   "List the adapters, and the sandbox that each really gets",
			Example: "  mam plugin list",
			Args:    noArgs,
			RunE: a.configured(func(ctx context.Context, _ []string) error {
				plugins := doctor.Plugins(ctx, a.Plugins, a.environ)
				for _, p := range plugins {
					if p.Error != "" {
						defer a.warn("%s", p.Error)
					}
				}
				return a.print(plugins, func(w io.Writer) {
					rows := [][]string{{"NAME", "VERSION", "ORIGIN", "SANDBOX", "AGENT"}}
					for _, p := range plugins {
						rows = append(rows, []string{p.Name, p.Version, p.Origin(), p.Sandbox, p.Agent()})
					}
					table(w, rows)
				})
			}),
		}, a.pluginInstallCommand(), a.pluginUpgradeCommand(), a.pluginRollbackCommand(), a.pluginRemoveCommand(),
		a.pluginVerifyCommand())
}
