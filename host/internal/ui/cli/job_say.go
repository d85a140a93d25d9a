package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

type jobSayOptions struct {
	note string

	out  *printer
	jobs *dispatch.Dispatcher
}

func jobSayCommand(f *factory) *cobra.Command {
	o := jobSayOptions{out: f.out}
	return &cobra.Command{
		Use:   "say ID TEXT",
		Short: "Steer a job while its agent works on it",
		Long: "Steer a job while its agent works on it.\n" +
			"The agent is shown the text at its next report, or as soon as it is idle, and before it can complete " +
			"the job. The later steps of a loop or a task are shown it too.",
		Example: `  mam job say 0a1b2c3d "keep the old flag working"`,
		Args:    checked(cobra.MinimumNArgs(2)),

		ValidArgsFunction: at(0, f.completer(jobIDs(0))),
		PreRun:            func(_ *cobra.Command, args []string) { o.note = strings.Join(args[1:], " ") },
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			// A reviewer takes the text for the person's.
			if !j.Owner.IsZero() {
				if err := c.RefuseInPane("job say"); err != nil {
					return err
				}
			}
			o.jobs = c.Jobs
			return o.run(ctx, j)
		}),
	}
}

func (o jobSayOptions) run(ctx context.Context, j job.Job) error {
	j, err := o.jobs.Say(ctx, j, o.note)
	if err != nil {
		return err
	}
	o.out.say("The agent is told at its next report, or once it is idle. Follow it with: mam job logs %s -f", j.ID)
	return o.out.print(view.OfJob(j), nil)
}
