package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/importer"
)

func (a *app) importCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "import",
		Short:   "Register the sessions and job history that the multi-agent-mux scripts left in .mam",
		Example: "  mam import --dry-run\n  mam import",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			report, err := importer.Import(ctx, a.Sessions, a.Place, dryRun)
			if err != nil {
				return err
			}
			v := view.OfImport(report, dryRun)
			if err := a.print(v, func(w io.Writer) { showImport(w, v) }); err != nil {
				return err
			}
			switch {
			case len(v.Sessions)+len(v.Jobs)+len(v.Unused)+v.Already == 0:
				a.say("There are no old sessions or jobs in %s/.mam.", a.Place.Workspace)
			case dryRun:
				a.say("This is a dry run: nothing was registered.")
			case len(v.Sessions) > 0:
				a.say("Reopen a session with: mam resume %s", v.Sessions[0].Name)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be imported, and register nothing")
	return cmd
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
		verb, count(len(v.Sessions), "session"), count(len(v.Jobs), "job"), v.Already, len(v.Unused))
}

// acceptOldRecipient lets the scripts' --agent-session and --agent stand for --to.
func acceptOldRecipient(cmd *cobra.Command, to *string) {
	agentSession := cmd.Flags().String("agent-session", "",
		"the scripts' spelling of --to: `NAME`, tmux:NAME or herdr:NAME")
	agent := cmd.Flags().String("agent", "",
		"the scripts' spelling: `human` is --to human, and any other is left to the session")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch old := string(importer.Recipient(*agent, *agentSession)); {
		case *to == "":
			*to = old
		case old != "" && old != *to:
			return usageError(cmd, errors.New("name the recipient once: with --to, --agent-session or --agent human"))
		}
		return nil
	}
}

// acceptSessionFlag lets the scripts' --session stand for a command's one argument.
func acceptSessionFlag(cmd *cobra.Command) {
	name := cmd.Flags().String("session", "", "the scripts' spelling of `NAME`")
	all := func(args []string) []string {
		if *name == "" {
			return args
		}
		return append([]string{*name}, args...)
	}
	check, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error { return check(cmd, all(args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, all(args)) }
}
