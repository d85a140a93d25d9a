package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var try bool
	examine := a.configured(func(ctx context.Context, _ []string) error {
		return a.printFindings(doctor.Examine(ctx, a.Core, a.environ))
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
				return a.printFindings(doctor.Try(cmd.Context(), version, a.environ))
			}
			return examine(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&try, "try", false, "run a session's whole life in a scratch folder, and report on it")
	return cmd
}

func (a *app) printFindings(checks []doctor.Check) error {
	err := a.print(checks, func(w io.Writer) {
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
