package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/doctor"
)

func doctorCommand(f *factory) *cobra.Command {
	var try bool
	examine := f.configured(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
		installation := doctor.Installation{
			Config:    c.Config,
			Unsettled: c.Unsettled,
			Workspace: c.Place.Workspace,
			Mam:       c.Mam,
			Plugins:   c.Plugins,
			Environ:   f.environ,
			OpenRegistry: func(ctx context.Context) (*registry.Registry, error) {
				err := f.connect(c, ctx)
				return c.Registry, err
			},
		}
		return printFindings(f.out, installation.Examine(ctx))
	})
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the multiplexer, git, the registry, the agents, their adapters and the sandbox",
		Long: "Check the settings, the multiplexer, git, the registry, the agents, their adapters and the sandbox.\n" +
			"With --try, run the example agent through a job, a stop, a resume and a purge instead. " +
			"That uses a scratch\n" +
			"home, registry and multiplexer server, takes under a minute, " +
			"and prints a report that is safe to paste into a bug.",
		Example: "  mam doctor\n  mam doctor --try",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if try {
				return printFindings(f.out, doctor.Try(cmd.Context(), version, f.environ))
			}
			return examine(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&try, "try", false, "run a session's whole life in a scratch folder, and report on it")
	return cmd
}

func printFindings(out *printer, checks []doctor.Check) error {
	err := out.print(checks, func(w io.Writer) {
		for _, c := range checks {
			fmt.Fprintf(w, "%-5s %-17s %s\n", c.Result, c.Name, text.Line(c.Detail, 1200))
			if c.Fix != "" {
				fmt.Fprintf(w, "%23s fix: %s\n", "", c.Fix)
			}
		}
	})
	if err == nil && slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.Fail }) {
		return Failed
	}
	return err
}
