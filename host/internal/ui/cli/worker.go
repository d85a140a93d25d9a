package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/remote"
)

func (a *app) workerCommand() *cobra.Command {
	var name, target string
	cmd := &cobra.Command{
		Use:   "worker --name NAME",
		Short: "Take the jobs that other machines send --to remote:NAME",
		Long: "Take the jobs that other machines send --to remote:NAME, through an MQTT broker. " +
			"It needs MQTT_BROKER and MAM_REMOTE_KEY.\n" +
			"Each job goes to a session of this workspace, or to the command under workers: in your config.",
		Example: "  mam worker --name build-box --session creator-claude-01",
		Args:    noArgs,
	}
	cmd.Flags().StringVar(&name, "name", "", "the worker's `NAME`")
	cmd.Flags().StringVar(&target, "session", "",
		"the `NAME` of the session that does the jobs (default: as your config says, else the worker's name)")
	cmd.RunE = a.connected(func(ctx context.Context, _ []string) error {
		if name == "" {
			return usageError(cmd, errors.New("name the worker with --name"))
		}
		canonical, err := remote.ParseName(name)
		if err != nil {
			return err
		}
		entry := a.Config.Worker(canonical)
		a.Place, err = git.Locate(cmp.Or(entry.Folder, a.Place.Folder))
		if err != nil {
			return err
		}
		w := a.Worker(canonical)
		w.Session = session.Name(cmp.Or(target, entry.Session, name))
		w.Say = func(format string, args ...any) { a.say(clock(time.Now())+" "+format, args...) }
		if target == "" && len(entry.Command) > 0 {
			w.Command, w.CommandEnviron = entry.Command, keeper.AgentEnviron(a.environ, config.SecretVariables, nil)
		} else if _, err := a.Registry.SessionNamed(ctx, a.Place.Workspace, w.Session); err != nil {
			a.warn("jobs are refused until their session runs: %v", err)
		}
		return w.Run(ctx)
	})
	return cmd
}

func (a *app) runnerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    remote.RunnerCommand,
		Hidden: true,
		Args:   cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			a.Core, err = core.New(a.environ, git.Place{}, a.stderr)
			if err != nil {
				return err
			}
			if err := a.Connect(cmd.Context()); err != nil {
				return err
			}
			return a.Runner().Run(cmd.Context(), job.ID(args[0]), args[1:], a.environ)
		},
	}
}
