package cli

import (
	"github.com/spf13/cobra"
)

func rootCommand(f *factory) *cobra.Command {
	root := &cobra.Command{
		Use:   "mam",
		Short: "Run a team of coding agents in herdr or tmux panes, and hand them jobs",
		Example: `  mam run --agent claude --permissions auto "add a failing test for the parser"
  mam create --agent claude --role reviewer
  mam job submit --to reviewer-claude-01 --prompt "review the last commit" --wait`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&f.out.json, "json", false, "print the result as JSON")
	root.PersistentFlags().StringVar(&f.folder, "workspace", ".", "act as if run in `DIR`")
	root.SetFlagErrorFunc(usageError)
	root.SetOut(f.streams.Out)
	root.SetErr(f.streams.Err)
	addGroup(root, "Backlog",
		taskCommand(f),
		summaryCommand(f),
		webCommand(f),
		cleanCommand(f),
	)
	addGroup(root, "Team",
		initCommand(f),
		upCommand(f),
		downCommand(f),
		topCommand(f),
		answerCommand(f),
		logCommand(f),
		configCommand(f),
		allowCommand(f),
	)
	addGroup(root, "Jobs",
		runCommand(f),
		jobCommand(f),
		loopCommand(f),
		reportCommand(f),
		mcpCommand(f),
		workerCommand(f),
	)
	addGroup(root, "Sessions",
		createCommand(f),
		statusCommand(f),
		peekCommand(f),
		explainCommand(f),
		attachCommand(f),
		stopCommand(f),
		resumeCommand(f),
		recoverCommand(f),
		resetCommand(f),
		adoptCommand(f),
		importCommand(f),
		reconcileCommand(f),
		conversationCommand(f),
	)
	root.AddCommand(
		pluginCommand(f),
		doctorCommand(f),
		versionCommand(f),
		superviseCommand(f),
		watchdogCommand(f),
		hookCommand(f),
		runnerCommand(f),
		backlogCommand(f),
	)
	addCobraCommands(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// addCobraCommands adds help and completion, with the example that every other command has.
func addCobraCommands(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  mam help job submit"
			// cobra complains of an unknown topic on the stream that it was given for results.
			cmd.PreRun = func(_ *cobra.Command, topic []string) {
				if _, _, err := root.Find(topic); err != nil {
					root.SetOut(root.ErrOrStderr())
				}
			}
		case "completion":
			cmd.Example = "  mam completion bash > ~/.local/share/bash-completion/completions/mam"
			// Or cobra would pass over an unknown shell.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			for _, shell := range cmd.Commands() {
				shell.Example = "  mam completion " + shell.Name()
			}
		}
	}
}
