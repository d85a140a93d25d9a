package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskPlanOptions struct {
	req backlog.PlanRequest

	out      *printer
	backlog  backlog.Backlog
	settle   func(context.Context, *backlog.PlanRequest) error
	usher    usher
	follower jobFollower
}

func taskPlanCommand(f *factory) *cobra.Command {
	o := taskPlanOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "plan GOAL",
		Short: "Have an agent draft the tasks that reach a goal, and hold them for you to release",
		Long: "Have an agent draft the tasks that reach a goal, and hold them for you to release.\n" +
			"It reads what is committed, in a checkout of mam's own, and its session is stopped afterwards.",
		Example: `  mam task plan "let buyers pay by card" --agent claude --permissions auto`,
		Args:    checked(cobra.MinimumNArgs(1)),
	}
	cmd.Flags().StringVar(&o.req.Agent, "agent", "",
		"the `NAME` of the agent that plans (default: one that is installed)")
	cmd.Flags().Var((*permissionsFlag)(&o.req.Permissions), "permissions", permissionsHelp)
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
		o.req.Goal = strings.TrimSpace(strings.Join(args, " "))
		if o.req.Goal == "" {
			return usageError(cmd, errors.New("the goal is empty: say what the tasks are to reach"))
		}
		o.backlog = c.Backlog
		o.settle = c.SettlePlan
		o.usher = f.usher(c.Sessions)
		o.follower = f.jobFollower(c)
		return o.run(ctx)
	})
	return cmd
}

func (o taskPlanOptions) run(ctx context.Context) error {
	req := o.req
	req.Agent = strings.ToLower(strings.TrimSpace(req.Agent))
	req.Say, req.Usher, req.Await = o.out.say, o.usher.pastDialogs, o.await
	if err := o.settle(ctx, &req); err != nil {
		return err
	}
	batch, imported, err := o.backlog.Plan(ctx, req)
	if err != nil {
		return err
	}
	v := view.OfTaskImport(batch, imported, false)
	err = o.out.print(v, func(w io.Writer) { importTable(w, v) })
	o.out.say("The whole plan is in %s. To change it, edit that file and import it.",
		text.Quote(batch.Drafts[0].Place.File))
	sayHowToRelease(o.out, v)
	return err
}

// await waits past a question, since the person can answer that from another terminal.
func (o taskPlanOptions) await(ctx context.Context, id job.ID) (job.Job, error) {
	show := func(j job.Job, e job.Event) {
		o.out.say("%s %s %s", clock(e.Timestamp), j.ID, view.Describe(e, 300))
		switch {
		case j.Asking():
			o.follower.sayNext(j, view.Outcome{})
		case j.Open() && needsPerson(e):
			o.follower.sayHowToAnswer(ctx, j, e)
		}
	}
	jobs, err := o.follower.waiter.Wait(ctx, supervisor.Wait{Jobs: []job.ID{id}, PastQuestions: true, Event: show})
	if err != nil {
		return job.Job{}, fmt.Errorf("%w; the planner is stopped", err)
	}
	return jobs[0], nil
}
