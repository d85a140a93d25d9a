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
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/remote"
)

type workerOptions struct {
	name, target string

	out       *printer
	environ   []string
	workspace string
	entry     config.Worker
	registry  *registry.Registry
	worker    *remote.Worker
}

func workerCommand(f *factory) *cobra.Command {
	o := workerOptions{out: f.out, environ: f.environ}
	cmd := &cobra.Command{
		Use:   "worker --name NAME",
		Short: "Take the jobs that other machines send --to remote:NAME",
		Long: "Take the jobs that other machines send --to remote:NAME, through an MQTT broker. " +
			"It needs MQTT_BROKER and MAM_REMOTE_KEY.\n" +
			"Each job goes to a session of this workspace, or to the command under workers: in your config.",
		Example: "  mam worker --name build-box --session creator-claude-01",
		Args:    noArgs,
	}
	cmd.Flags().StringVar(&o.name, "name", "", "the worker's `NAME`")
	cmd.Flags().StringVar(&o.target, "session", "",
		"the `NAME` of the session that does the jobs (default: as your config says, else the worker's name)")
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
		if o.name == "" {
			return usageError(cmd, errors.New("name the worker with --name"))
		}
		name, err := remote.ParseName(o.name)
		if err != nil {
			return err
		}
		o.entry = c.Config.Worker(name)
		// The worker's jobs belong to the folder that its entry names, wherever it was started.
		c.Place, err = git.Locate(cmp.Or(o.entry.Folder, c.Place.Folder))
		if err != nil {
			return err
		}
		o.workspace = c.Place.Workspace
		o.registry = c.Registry
		o.worker = c.Worker(name)
		return o.run(ctx)
	})
	return cmd
}

func (o workerOptions) run(ctx context.Context) error {
	w := o.worker
	w.Session = session.Name(cmp.Or(o.target, o.entry.Session, o.name))
	w.Say = func(format string, args ...any) { o.out.say(clock(time.Now())+" "+format, args...) }
	if o.target == "" && len(o.entry.Command) > 0 {
		w.Command = o.entry.Command
		w.CommandEnviron = keeper.AgentEnviron(o.environ, config.SecretVariables, nil)
	} else if _, err := o.registry.SessionNamed(ctx, o.workspace, w.Session); err != nil {
		o.out.warn("jobs are refused until their session runs: %v", err)
	}
	return w.Run(ctx)
}
