package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/doctor"
	"mam.local/mam/host/internal/text"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check the settings, the multiplexer, the registry, the agents, their adapters and the sandbox",
		Example: "  mam doctor",
		Args:    noArgs,
		RunE: a.configured(func(ctx context.Context, _ []string) error {
			checks := doctor.Examine(ctx, a.Core, a.environ)
			err := a.print(checks, func(w io.Writer) {
				for _, c := range checks {
					fmt.Fprintf(w, "%-5s %-17s %s\n", c.Result, c.Name, text.Line(c.Detail, 600))
					if c.Fix != "" {
						fmt.Fprintf(w, "%23s fix: %s\n", "", c.Fix)
					}
				}
			})
			if err == nil && slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.Fail }) {
				return Failed
			}
			return err
		}),
	}
}
