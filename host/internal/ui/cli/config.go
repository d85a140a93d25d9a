package cli

import (
	"context"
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
}

func configCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Show every setting, and where its value came from",
		Example: "  mam config\n  mam config --json",
		Args:    noArgs,
		RunE: f.configured(ordinary, func(_ context.Context, c *core.Core, _ []string) error {
			return configOptions{out: f.out, config: c.Config, workspace: c.Place.Workspace}.run()
		}),
	}
}

func (o configOptions) run() error {
	entries := o.config.Entries()
	warnings := append([]string{}, o.config.Warnings...)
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
	}{o.config.Paths.ConfigFile, entries, warnings}, func(w io.Writer) { table(w, rows) })
}
