package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/remote"
)

type workerOptions struct {
	name, target string
	// orders are for steps. Their Parallel is the number of slots.
	orders task.Orders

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
		Short: "Take the steps and the jobs that other machines send to remote:NAME",
		Long: "Take the steps and the jobs that other machines send to remote:NAME, through an MQTT broker. " +
			"It needs MQTT_BROKER, and MAM_WORKER_KEY or MAM_REMOTE_KEY.\n" +
			"With --agent it does a backlog's steps, in checkouts of this clone, and needs MAM_GIT_REMOTE too.\n" +
			"A job of `mam job submit` goes to a session of this workspace, " +
			"or to the command under workers: in your config.",
		Example: `  mam worker --name big --agent claude --slots 4 --permissions auto --validate "go test ./..."
  mam worker --name build-box --session creator-claude-01`,
		Args: checked(cobra.NoArgs),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.name, "name", "", "the worker's `NAME`")
	flags.StringSliceVar(&o.orders.Agents, "agent", nil,
		"the `NAME` of an agent to do steps; may be repeated: the next takes over while one is at its limit")
	flags.IntVar(&o.orders.Parallel, "slots", 0, "do `N` steps at once (default 1)")
	flags.Var((*permissionsFlag)(&o.orders.Permissions), "permissions",
		"the level of those agents, whatever the origin's is (default: the setting, else ask)")
	flags.StringVar(&o.orders.Gate, "validate", "",
		"allow a run's gate here, if it is this very `COMMAND` (default: the setting)")
	flags.StringVar(&o.target, "session", "",
		"the `NAME` of the session that does the jobs (default: as your config says, else the worker's name)")
	cmd.AddCommand(workerEnrolCommand(f), workerRevokeCommand(f), workerListCommand(f))
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
		if err := o.checkFlags(flags); err != nil {
			return usageError(cmd, err)
		}
		name, err := fleet.ParseName(o.name)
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
		if len(o.orders.Agents) > 0 {
			err = errors.Join(o.worker.Broker.Check(), o.equip(ctx, c, f.usher(c.Sessions)))
		}
		if err != nil {
			return err
		}
		return o.run(ctx)
	})
	return cmd
}

func (o *workerOptions) checkFlags(flags *pflag.FlagSet) error {
	o.orders.Gate = strings.TrimSpace(o.orders.Gate)
	foldAgents(o.orders.Agents)
	forSteps := flags.Changed("slots") || flags.Changed("permissions") || flags.Changed("validate")
	switch {
	case o.name == "":
		return errors.New("name the worker with --name")
	case forSteps && len(o.orders.Agents) == 0:
		return errors.New("--slots, --permissions and --validate are for steps: name their agent with --agent")
	case flags.Changed("slots") && (o.orders.Parallel < 1 || o.orders.Parallel > fleet.MostSlots):
		return fmt.Errorf("--slots is from 1 to %d", fleet.MostSlots)
	case flags.Changed("validate") && o.orders.Gate == "":
		return errors.New("--validate is empty: give a command, or leave the flag out")
	}
	return nil
}

// equip has the worker do steps.
func (o workerOptions) equip(ctx context.Context, c *core.Core, u usher) error {
	steps, clone, err := c.Workshop(ctx, o.worker.Name, o.orders, backlog.Request{Say: o.out.say, Usher: u.pastDialogs})
	if err != nil {
		return err
	}
	o.worker.Steps = steps
	if clone != o.out.workspace { // the commands that it suggests are about the sessions there
		o.out.workspaceFlag = text.Quote(clone)
	}
	return nil
}

func (o workerOptions) run(ctx context.Context) error {
	w := o.worker
	named := cmp.Or(o.target, o.entry.Session)
	w.Session = session.Name(cmp.Or(named, o.name))
	w.Say = func(format string, args ...any) { o.out.say(clock(time.Now())+" "+format, args...) }
	_, missing := o.registry.SessionNamed(ctx, o.workspace, w.Session)
	switch {
	case o.target == "" && len(o.entry.Command) > 0:
		w.Command = o.entry.Command
		w.CommandEnviron = keeper.AgentEnviron(o.environ, config.SecretVariables, nil)
	case missing != nil && (named != "" || w.Steps == nil):
		o.out.warn("jobs are refused until their session runs: %v", missing)
	}
	return w.Run(ctx)
}
