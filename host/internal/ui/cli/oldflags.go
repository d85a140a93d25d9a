package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/workflow/importer"
)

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
