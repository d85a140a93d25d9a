package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

type jobCancelOptions struct {
	reason string

	out  *printer
	jobs *dispatch.Dispatcher
}

func jobCancelCommand(f *factory) *cobra.Command {
	o := jobCancelOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a job and its children, and interrupt their agents",
		Example: `  mam job cancel 0a1b2c3d --reason "wrong branch"`,
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: at(0, f.completer(jobIDs(0))),
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			o.jobs = c.Jobs
			return o.run(ctx, j)
		}),
	}
	cmd.Flags().StringVar(&o.reason, "reason", "cancelled on request", "why, as `TEXT` for the job's log")
	return cmd
}

func (o jobCancelOptions) run(ctx context.Context, j job.Job) error {
	j, err := o.jobs.Cancel(ctx, j.ID, o.reason)
	if err != nil {
		return err
	}
	if err := o.out.print(view.OfJob(j), nil); err != nil {
		return err
	}
	if j.Status != job.Cancelled {
		return fmt.Errorf("job %s had already ended (%s), and stays so", j.ID, view.Ending(j))
	}
	o.out.say("Job %s is cancelled.", j.ID)
	return nil
}
