package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

type jobExtendOptions struct {
	by durationFlag

	out  *printer
	jobs *dispatch.Dispatcher
}

func jobExtendCommand(f *factory) *cobra.Command {
	o := jobExtendOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "extend ID [DURATION]",
		Short:   "Give a job more time, by default its budget again",
		Example: "  mam job extend 0a1b2c3d 30m",
		Args:    checked(cobra.RangeArgs(1, 2)),

		ValidArgsFunction: at(0, f.completer(jobIDs(0))),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 2 {
				return o.by.Set(args[1])
			}
			return nil
		},
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			o.jobs = c.Jobs
			return o.run(ctx, j)
		}),
	}
	cmd.Flags().Var(&o.by, "by", "the same as DURATION")
	return cmd
}

func (o jobExtendOptions) run(ctx context.Context, j job.Job) error {
	j, err := o.jobs.Extend(ctx, j, cmp.Or(time.Duration(o.by), j.Terms.Budget))
	if err != nil {
		return err
	}
	o.out.say("Job %s now has %s in all.", j.ID, j.Allowance())
	return o.out.print(view.OfJob(j), nil)
}
