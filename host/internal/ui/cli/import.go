package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/importer"
)

type importOptions struct {
	dryRun bool

	out      *printer
	place    git.Place
	sessions *launch.Launcher
}

func importCommand(f *factory) *cobra.Command {
	o := importOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "import",
		Short:   "Register the sessions and job history that the multi-agent-mux scripts left in .mam",
		Example: "  mam import --dry-run\n  mam import",
		Args:    noArgs,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
			o.place = c.Place
			o.sessions = c.Sessions
			return o.run(ctx)
		}),
	}
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what would be imported, and register nothing")
	return cmd
}

func (o importOptions) run(ctx context.Context) error {
	imported, err := importer.Import(ctx, o.sessions, o.place, o.dryRun)
	if err != nil {
		return err
	}
	v := view.OfImport(imported, o.dryRun)
	if err := o.out.print(v, func(w io.Writer) { showImport(w, v) }); err != nil {
		return err
	}
	switch {
	case len(v.Sessions)+len(v.Jobs)+len(v.Unused)+v.Already == 0:
		o.out.say("There are no old sessions or jobs in %s/.mam.", o.place.Workspace)
	case o.dryRun:
		o.out.say("This is a dry run: nothing was registered.")
	case len(v.Sessions) > 0:
		o.out.say("Reopen a session with: mam resume %s", v.Sessions[0].Name)
	}
	return nil
}

func showImport(w io.Writer, v view.Import) {
	for _, s := range v.Sessions {
		fmt.Fprintf(w, "session %s: %s conversation %s\n", s.Name, s.Agent, s.ConversationID)
	}
	for _, u := range v.Unused {
		fmt.Fprintf(w, "not used: %s: %s\n", strings.TrimSpace(u.File+" "+u.Row), u.Reason)
	}
	verb := "Imported"
	if v.DryRun {
		verb = "Would import"
	}
	fmt.Fprintf(w, "%s %s and %s; %d imported before, %d not used.\n",
		verb, text.Count(len(v.Sessions), "session"), text.Count(len(v.Jobs), "job"), v.Already, len(v.Unused))
}
