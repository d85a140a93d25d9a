package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskStopOptions struct {
	now bool

	out     *printer
	backlog backlog.Backlog
}

func taskStopCommand(f *factory) *cobra.Command {
	o := taskStopOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "stop",
		Short:   "End the run once the tasks that are under way are done",
		Example: "  mam task stop\n  mam task stop --now",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.backlog = c.Backlog
			return o.run(ctx)
		}),
	}
	cmd.Flags().BoolVar(&o.now, "now", false, "stop their agents too, and keep their work for the next run")
	return cmd
}

func (o taskStopOptions) run(ctx context.Context) error {
	stored, open, err := o.backlog.Stop(ctx, o.now)
	if err != nil {
		return err
	}
	run := view.OfRun(stored)
	switch {
	case !open:
		o.out.say("No run is open.")
	case run.Open:
		o.out.say("The run starts nothing new, and ends when the tasks that are under way are done. " +
			"Follow it with: mam task wait")
	default:
		o.out.say("The run has ended. The next `mam task run` goes on with the work so far.")
	}
	return o.out.print(run, nil)
}
