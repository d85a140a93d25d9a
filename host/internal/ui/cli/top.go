package cli

import (
	"context"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mam.local/mam/host/internal/ui/top"
)

func (a *app) topCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "top",
		Short: "Watch sessions, jobs and loops live, with whatever needs you first",
		Long: "Watch sessions, jobs and loops live, with whatever needs you first.\n" +
			"Keys: ↑↓ move, p peek, a attach, r report, c cancel, e extend, q quit.\n" +
			"Without a terminal, print one frame; with --json, one snapshot.",
		Example: "  mam top\n  mam top --json",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			dashboard := a.dashboard()
			if !a.json && term.IsTerminal(0) && term.IsTerminal(1) && !slices.Contains(a.environ, "TERM=dumb") {
				// A line of the log would tear the screen.
				a.Log.SetLevel(hclog.Off)
				return dashboard.Run(ctx)
			}
			snapshot, frame, err := dashboard.Once(ctx)
			if err != nil {
				return err
			}
			return a.print(snapshot, frame)
		}),
	}
}

func (a *app) dashboard() top.Dashboard {
	dashboard := top.Dashboard{Core: a.Core, Environ: a.environ, Command: "mam"}
	if a.workspaceFlag != "" {
		dashboard.Command += " --workspace " + a.workspaceFlag
	}
	return dashboard
}
