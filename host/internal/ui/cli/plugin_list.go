package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ui/doctor"
)

type pluginListOptions struct {
	out     *printer
	environ []string
	plugins *adapter.Pool
}

func pluginListCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the adapters, and the sandbox that each really gets",
		Example: "  mam plugin list",
		Args:    noArgs,
		RunE: f.configured(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			return pluginListOptions{out: f.out, environ: f.environ, plugins: c.Plugins}.run(ctx)
		}),
	}
}

func (o pluginListOptions) run(ctx context.Context) error {
	plugins := doctor.Plugins(ctx, o.plugins, o.environ)
	rows := [][]string{{"NAME", "VERSION", "ORIGIN", "SANDBOX", "AGENT"}}
	for _, p := range plugins {
		rows = append(rows, []string{p.Name, p.Version, p.Origin(), p.Sandbox, p.Agent()})
		if p.Error != "" {
			defer o.out.warn("%s", p.Error)
		}
	}
	return o.out.print(plugins, func(w io.Writer) { table(w, rows) })
}
