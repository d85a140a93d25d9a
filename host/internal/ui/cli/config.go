package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/workflow/team"
)

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Show every setting, and where its value came from",
		Example: "  mam config\n  mam config --json",
		Args:    noArgs,
		RunE: a.configured(func(context.Context, []string) error {
			entries, warnings := a.Config.Entries(), append([]string{}, a.Config.Warnings...)
			if _, err := team.Members(a.Config, a.Place.Workspace); err != nil && a.Config.HasTeam() {
				a.warn("%v", err)
				warnings = append(warnings, err.Error())
			}
			return a.print(struct {
				File     string         `json:"config_file"`
				Settings []config.Entry `json:"settings"`
				Warnings []string       `json:"warnings"`
			}{a.Config.Paths.ConfigFile, entries, warnings}, func(w io.Writer) {
				rows := [][]string{{"KEY", "VALUE", "FROM"}}
				for _, e := range entries {
					rows = append(rows, []string{e.Key, text.Line(e.Value, 48), e.String()})
				}
				table(w, rows)
			})
		}),
	}
}
