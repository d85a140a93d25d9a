package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskRunOptions struct {
	orders task.Orders
	until  string
	detach bool

	out      *printer
	backlog  backlog.Backlog
	request  func(task.Orders) backlog.Request
	importer taskImporter
	usher    usher
	follower runFollower
}

// mostParallel is for a run on workers alone. With agents of this machine, the limit is a worker's.
const mostParallel = 1000

func taskRunCommand(f *factory) *cobra.Command {
	o := taskRunOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Have each task done, tested, reviewed and merged, on a branch of mam's own",
		Long: "Have each task done, tested, reviewed and merged, on a branch of mam's own. FILE is imported first.\n" +
			"The run goes on if this command ends, and a second one joins it. " +
			"Exit 6 means that a task failed, and 7 that some are still open.",
		Example: `  mam task run plan.md --agent claude --reviewer codex --parallel 3 \
    --validate "go test ./..." --permissions auto
  mam task run --no-gate --permissions auto --until 07:00 --detach`,
		Args: checked(cobra.MaximumNArgs(1)),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.orders.Agents, "agent", nil,
		"the `NAME` of an agent to do the tasks, or remote:NAME for a worker; may be repeated: "+
			"the next takes over while one is full or at its limit (default: those that are installed)")
	flags.StringSliceVar(&o.orders.Reviewers, "reviewer", nil,
		"the `NAME` of an agent to review them, likewise (default: one of another make, or else the same)")
	flags.IntVar(&o.orders.Parallel, "parallel", 0, "work on `N` tasks at once (default 1)")
	flags.StringVar(&o.orders.Gate, "validate", "",
		"the gate: a shell `COMMAND` that must succeed before each review and on each merge (default: the setting)")
	flags.BoolVar(&o.orders.NoGate, "no-gate", false, "merge on the review alone; the commits say so")
	flags.StringVar(&o.orders.Into, "into", "", "merge into `BRANCH` (default "+task.DefaultBranch+")")
	flags.Var((*permissionsFlag)(&o.orders.Permissions), "permissions", permissionsHelp)
	flags.IntVar(&o.orders.MaxRounds, "max-loop", 0,
		fmt.Sprintf("fail a task after `N` rounds (default %d)", loop.DefaultRounds))
	flags.StringVar(&o.until, "until", "", "start nothing new after `TIME`, such as 07:00")
	flags.Var((*tokensFlag)(&o.orders.TaskTokens), "task-tokens",
		"pause a task once it has used `N` tokens, such as 5M (default: the setting)")
	flags.Var((*tokensFlag)(&o.orders.RunTokens), "run-tokens", "pause the run once it has used `N` tokens, likewise")
	flags.BoolVar(&o.detach, "detach", false, "return once the checks have passed, and do not wait")
	cmd.MarkFlagsMutuallyExclusive("validate", "no-gate")
	cmd.RunE = f.connected(allowing, func(ctx context.Context, c *core.Core, args []string) error {
		if err := o.checkFlags(flags); err != nil {
			return usageError(cmd, err)
		}
		o.backlog = c.Backlog
		o.request = c.RunRequest
		o.usher = f.usher(c.Sessions)
		o.follower = f.runFollower(c)
		o.importer = f.taskImporter(c)
		return o.run(ctx, args)
	})
	return cmd
}

func (o *taskRunOptions) checkFlags(flags *pflag.FlagSet) (err error) {
	o.orders.Gate = strings.TrimSpace(o.orders.Gate)
	foldAgents(o.orders.Agents)
	foldAgents(o.orders.Reviewers)
	most := mostParallel
	if a, r := o.orders.Agents, o.orders.Reviewers; len(a) == 0 || len(r) == 0 || task.AnyLocal(slices.Concat(a, r)) {
		most = fleet.MostSlots
	}
	switch {
	case flags.Changed("parallel") && (o.orders.Parallel < 1 || o.orders.Parallel > most):
		return fmt.Errorf("--parallel is from 1 to %d, or to %d if --agent and --reviewer name only workers",
			fleet.MostSlots, mostParallel)
	case flags.Changed("max-loop") && o.orders.MaxRounds < 1:
		return errors.New("--max-loop is at least 1")
	case flags.Changed("validate") && o.orders.Gate == "":
		return errors.New("--validate is empty: give a command, or else --no-gate")
	}
	if o.until != "" {
		o.orders.Until, err = task.ParseUntil(o.until, time.Now())
	}
	return err
}

func foldAgents(agents []string) {
	for i, agent := range agents {
		agents[i] = strings.ToLower(strings.TrimSpace(agent))
	}
}

func (o taskRunOptions) run(ctx context.Context, files []string) error {
	req := o.request(o.orders)
	req.Say, req.Usher = o.out.say, o.usher.pastDialogs
	req.Load = func(context.Context) error { return nil }
	if len(files) > 0 {
		batch, err := o.importer.read(ctx, files[0], nil)
		if err != nil {
			return err
		}
		req.Load = func(ctx context.Context) error { return o.importer.take(ctx, batch) }
	}
	began, err := o.backlog.Start(ctx, req)
	switch {
	case err != nil:
		return err
	case began == backlog.NothingDue:
		o.out.say("No task is ready, so no run was started.")
		return o.follower.follow(ctx, 0)
	case began == backlog.Joined:
		o.out.say("Joining the run that is under way.")
	}
	return o.follower.goOn(ctx, o.detach)
}

// backlogCommand is the hidden command that carries a run out.
func backlogCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:    proc.BacklogCommand,
		Hidden: true,
		RunE: f.connected(rescuing|allowing, func(ctx context.Context, c *core.Core, _ []string) error {
			return c.Backlog.Carry(ctx)
		}),
	}
}
