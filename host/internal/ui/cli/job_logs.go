package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

type jobLogsOptions struct {
	follow bool

	out      *printer
	registry *registry.Registry
	waiter   supervisor.Waiter
}

func jobLogsCommand(f *factory) *cobra.Command {
	o := jobLogsOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "logs ID",
		Short:   "Print a job's events",
		Example: "  mam job logs 0a1b2c3d --follow",
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(jobIDs(recentJobs)),
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			o.registry = c.Registry
			o.waiter = c.Supervisor
			return o.run(ctx, j)
		}),
	}
	cmd.Flags().BoolVarP(&o.follow, "follow", "f", false,
		"go on until the job ends; with --json, an event on each line")
	return cmd
}

func (o jobLogsOptions) run(ctx context.Context, j job.Job) error {
	if o.follow {
		return o.followLog(ctx, j)
	}
	events, err := o.registry.Events(ctx, j.ID, 0)
	if err != nil {
		return err
	}
	return o.out.print(events, func(w io.Writer) {
		for _, e := range events {
			logLine(w, e)
		}
	})
}

func (o jobLogsOptions) followLog(ctx context.Context, j job.Job) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	o.out.streaming = true
	show := func(_ job.Job, e job.Event) {
		if err := o.out.print(e, func(w io.Writer) { logLine(w, e) }); err != nil {
			stop(err)
		}
	}
	_, err := o.waiter.Wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}, PastQuestions: true, Event: show})
	return err
}

func logLine(w io.Writer, e job.Event) {
	fmt.Fprintf(w, "%3d %s %-6s %s\n", e.Seq, e.Timestamp.Local().Format(time.DateTime), e.Data.Source,
		view.Describe(e, job.MaxDetail))
}
