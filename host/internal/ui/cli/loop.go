package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

type loopOptions struct {
	req                      review.Request
	choice                   team.Choice
	task, taskFile, validate string
	reviewers                []string
	budget                   durationFlag
	detach                   bool

	out      *printer
	stdin    io.Reader
	start    func(context.Context, team.Choice, review.Request) (loop.Loop, []string, error)
	follower loopFollower
}

func loopCommand(f *factory) *cobra.Command {
	o := loopOptions{out: f.out, stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:   "loop --task TEXT",
		Short: "Have a creator do a task and reviewers check it, round after round, until all pass",
		Long: "Have a creator do a task and reviewers check it, round after round, until all pass.\n" +
			"The loop goes on if this command ends. Exit 6 means that the rounds were spent, " +
			"and 7 that it waits for you.",
		Example: `  mam loop --task "make the parser accept tabs" --validate "go test ./..."
  mam loop --task-file task.md --plan --all-reviewer --max-loop 5 --detach`,
		Args: noArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.task, "task", "", "the task, as `TEXT`")
	flags.StringVar(&o.taskFile, "task-file", "", "read the task from `FILE`, or with - from standard input")
	flags.StringVar((*string)(&o.choice.Creator), "target-agent", "",
		"the creator's `NAME` (default: the session with that role)")
	flags.StringSliceVar(&o.reviewers, "reviewer", nil,
		"a reviewer's `NAME`; may be repeated (default: the first session with that role)")
	flags.BoolVar(&o.choice.AllReviewers, "all-reviewer", false, "every running session with the role reviewer")
	flags.StringVar((*string)(&o.choice.Planner), "planner", "",
		"the `NAME` of the planner, who also rules on disputes (default: the session with that role)")
	flags.BoolVar(&o.req.Plan, "plan", false, "begin with a plan")
	flags.IntVar(&o.req.PlanTalk, "plan-talk", 0, "let the creator challenge the plan up to `N` times")
	flags.IntVar(&o.req.MaxRounds, "max-loop", loop.DefaultRounds, "give up after `N` rounds")
	flags.Var(&o.budget, "job-timeout", "each step's budget (default: the job_timeout setting, 1h)")
	flags.StringVar(&o.validate, "validate", "",
		"a shell `COMMAND` that must succeed in the creator's folder before each review")
	flags.StringVar(&o.req.Base, "base", "", "review all the changes since the work left `REV` (default HEAD)")
	flags.BoolVar(&o.detach, "detach", false, "print the loop's id, and do not wait")
	cmd.MarkFlagsMutuallyExclusive("task", "task-file")
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
		switch {
		case o.task == "" && o.taskFile == "":
			return usageError(cmd, errors.New("there is no task: give one with --task or --task-file"))
		case o.req.MaxRounds < 1 || o.req.PlanTalk < 0:
			return usageError(cmd, errors.New("--max-loop is at least 1, and --plan-talk at least 0"))
		}
		o.req.Terms = c.Terms(job.Terms{Budget: time.Duration(o.budget)})
		o.req.Gate = c.Check(o.validate)
		o.start = c.StartLoop
		o.follower = f.loopFollower(c)
		return o.run(ctx)
	})
	cmd.AddCommand(
		loopListCommand(f),
		loopShowCommand(f),
		loopWaitCommand(f),
		loopDiffCommand(f),
		loopLandCommand(f),
		loopResumeCommand(f),
		loopCancelCommand(f),
	)
	return cmd
}

func (o loopOptions) run(ctx context.Context) (err error) {
	o.req.Task = []byte(o.task)
	if o.taskFile != "" {
		o.req.Task, err = input.File(ctx, o.stdin, o.taskFile, loop.MaxTask)
		if err != nil {
			return fmt.Errorf("read the task: %w", err)
		}
	}
	o.choice.Reviewers = names(o.reviewers)
	l, warnings, err := o.start(ctx, o.choice, o.req)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		o.out.warn("%s", warning)
	}
	return o.follower.goOn(ctx, l, o.detach)
}

func names(words []string) []session.Name {
	return view.All(words, func(word string) session.Name { return session.Name(word) })
}

// onLoop makes cmd a command about one loop, by default this workspace's newest.
func (f *factory) onLoop(cmd *cobra.Command, s stance, run func(context.Context, *core.Core, loop.Loop) error) {
	cmd.Long = cmd.Short + ".\nThe end of an ID is enough. Without one, it is this workspace's newest loop."
	cmd.Args = checked(cobra.MaximumNArgs(1))
	cmd.ValidArgsFunction = f.completer(loopIDs)
	cmd.RunE = f.connected(s, func(ctx context.Context, c *core.Core, args []string) error {
		l, err := c.Loops.Find(ctx, c.Place.Workspace, strings.Join(args, ""))
		if err != nil {
			return err
		}
		return run(ctx, c, l)
	})
}

// onOwnLoop is [factory.onLoop] for a command that must leave a task's loop alone, and names another instead.
func (f *factory) onOwnLoop(
	cmd *cobra.Command, s stance, instead string, run func(context.Context, *core.Core, loop.Loop) error,
) {
	f.onLoop(cmd, s, func(ctx context.Context, c *core.Core, l loop.Loop) error {
		if err := view.RefuseTaskLoop(l, instead+f.out.elsewhere(l.Workspace)); err != nil {
			return err
		}
		return run(ctx, c, l)
	})
}
