// Package cli is the command line: it parses a call, hands it to the operations,
// and prints what they return. Results go to stdout, progress and hints to stderr.
package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
)

// app is one run of the command line.
type app struct {
	output
	environ   []string
	args      []string
	workspace string
	// detached is set in a command that has left the session that it is about to end.
	detached bool
	*core.Core
}

// Main runs mam, and returns its exit code.
func Main(args []string) Code {
	a := &app{output: output{stdout: os.Stdout, stderr: os.Stderr}, environ: config.Environ(os.Environ()).Anchored()}
	if len(args) == 2 && args[0] == proc.KeeperCommand {
		return a.finish(keeper.Keep(args[1], a.environ))
	}
	proc.WithholdDescriptors()
	ctx, stop := proc.Interruptible()
	defer stop()

	a.args = args
	if len(args) > 0 && args[0] == proc.DetachedCommand {
		a.args, a.detached = args[1:], true
	}
	root := a.root()
	root.SetArgs(a.args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	code := a.finish(proc.Interruption(ctx, root.ExecuteContext(ctx)))
	if a.Core != nil {
		if err := a.Close(ctx); err != nil && code == Done {
			a.warn("%v", err)
		}
	}
	return code
}

// Commands returns the tree of commands, for documenting it.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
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
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().StringVar(&a.workspace, "workspace", ".", "act as if run in `DIR`")
	root.SetFlagErrorFunc(usageError)
	addGroup(root, "Team", a.initCommand(), a.upCommand(), a.downCommand(), a.topCommand(), a.logCommand(),
		a.configCommand())
	addGroup(root, "Jobs", a.runCommand(), a.jobCommand(), a.loopCommand(), a.reportCommand(), a.mcpCommand(),
		a.workerCommand())
	addGroup(root, "Sessions", a.createCommand(), a.statusCommand(), a.peekCommand(), a.attachCommand(),
		a.stopCommand(), a.resumeCommand(), a.resetCommand(), a.adoptCommand(), a.importCommand(), a.reconcileCommand(),
		a.conversationCommand())
	root.AddCommand(a.pluginCommand(), a.doctorCommand(), a.versionCommand(), a.superviseCommand(), a.runnerCommand())
	explainCompletion(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// family returns a command that only holds others. Unlike cobra's own, it fails on a misspelt one.
func family(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example, Args: checked(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s (see `%s --help`)", err, cmd.UseLine(), cmd.CommandPath())
}

// checked adds the usage line to a complaint about arguments.
func checked(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
}

// noArgs is for a command with no subcommands, of which cobra would say that it knows no such command.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("%s takes no argument, and got %.100q", cmd.CommandPath(), args[0]))
	}
	return nil
}

type runner func(ctx context.Context, args []string) error

// rescuing names the commands that only watch, answer or end work, and so run without the workspace's settings.
var rescuing = []string{
	"status", "top", "log", "peek", "attach", "stop", "doctor", "mcp", "list", "show", "logs", "wait", "reply",
	"extend", "cancel", "diff", "reconcile",
}

// configured runs a command that needs the settings and no registry.
func (a *app) configured(run runner) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		place, err := git.Locate(a.workspace)
		if err != nil {
			return err
		}
		return a.settled(cmd, place, args, run)
	}
}

// settled runs a command with the settings of a place.
func (a *app) settled(cmd *cobra.Command, place git.Place, args []string, run runner) (err error) {
	if a.workspace != "." {
		a.workspaceFlag = text.Quote(place.Folder)
	}
	a.Core, err = core.New(a.environ, place, a.stderr)
	if err != nil {
		return err
	}
	a.Urgent = slices.Contains([]string{"status", "stop", "down"}, cmd.Name())
	if a.Unsettled != nil && !slices.Contains(rescuing, cmd.Name()) {
		return a.Unsettled
	} else if a.Unsettled != nil {
		a.warn("%v", a.Unsettled)
	}
	for _, warning := range a.Config.Warnings {
		a.warn("%s", warning)
	}
	return run(cmd.Context(), args)
}

// connected runs a command that needs the registry.
func (a *app) connected(run runner) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		place, err := git.Locate(a.workspace)
		if err != nil {
			return a.inFormerWorkspace(cmd, err, run, args)
		}
		return a.settled(cmd, place, args, func(ctx context.Context, args []string) error {
			if err := a.Connect(ctx); err != nil {
				return err
			}
			return run(ctx, args)
		})
	}
}

// onSession runs a command whose one argument names a session of this workspace.
func (a *app) onSession(run func(context.Context, session.Session) error) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		s, err := a.Sessions.Named(ctx, a.Place.Workspace, session.Name(args[0]))
		if err != nil {
			return err
		}
		return run(ctx, s)
	})
}
