package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/workflow/team"
)

type configOptions struct {
	out       *printer
	config    config.Config
	workspace string
	// options are the adapters' own, and unknown the warnings about them.
	options []config.Entry
	unknown []string
}

func configCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Show every setting, and where its value came from",
		Example: "  mam config\n  mam config --json",
		Args:    noArgs,
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
			o := configOptions{out: f.out, config: c.Config, workspace: c.Place.Workspace}
			o.options, o.unknown = c.AgentOptions(ctx)
			return o.run()
		}),
	}
}

func (o configOptions) run() error {
	entries := append(o.config.Entries(), o.options...)
	warnings := append([]string{}, o.config.Warnings...)
	for _, warning := range o.unknown {
		o.out.warn("%s", warning)
		warnings = append(warnings, warning)
	}
	if _, err := team.Members(o.config, o.workspace); err != nil && o.config.HasTeam() {
		o.out.warn("%v", err)
		warnings = append(warnings, err.Error())
	}
	rows := [][]string{{"KEY", "VALUE", "FROM"}}
	for _, e := range entries {
		rows = append(rows, []string{e.Key, text.Line(e.Value, 48), e.String()})
	}
	return o.out.print(struct {
		File     string         `json:"config_file"`
		Settings []config.Entry `json:"settings"`
		Warnings []string       `json:"warnings"`
	}{o.config.Paths.ConfigFile, entries, warnings}, func(w io.Writer) {
		table(w, rows)
		for _, option := range o.options {
			if option.Help != "" {
				fmt.Fprintf(w, "\n%s: %s\n", option.Key, option.Help)
			}
		}
	})
}
