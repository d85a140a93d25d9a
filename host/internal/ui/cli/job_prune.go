package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

type jobPruneOptions struct {
	age         durationFlag
	all, dryRun bool
	consent     consentFlag

	out      *printer
	jobs     *dispatch.Dispatcher
	prunable func(ctx context.Context, endedBefore time.Time) ([]job.Job, error)
}

func jobPruneCommand(f *factory) *cobra.Command {
	o := jobPruneOptions{out: f.out, age: durationFlag(30 * 24 * time.Hour)}
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Remove this workspace's old jobs, with their prompts, results and mailboxes",
		Example: "  mam job prune --older-than 7d --dry-run",
		Args:    noArgs,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
			o.jobs = c.Jobs
			o.prunable = c.Prunable
			return o.run(ctx)
		}),
	}
	cmd.Flags().Var(&o.age, "older-than", "how long ago a job must have ended")
	cmd.Flags().BoolVar(&o.all, "all", false, "every ended job, however new")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "list the jobs, and remove nothing")
	cmd.MarkFlagsMutuallyExclusive("all", "older-than")
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o jobPruneOptions) run(ctx context.Context) error {
	if o.all {
		o.age = 0
	}
	jobs, err := o.prunable(ctx, time.Now().Add(-time.Duration(o.age)))
	if err != nil {
		return err
	}
	if o.dryRun || len(jobs) == 0 {
		o.out.say("%s can be removed.", text.Count(len(jobs), "job"))
		ids := view.All(jobs, func(j job.Job) job.ID { return j.ID })
		return o.print(ids, func(w io.Writer) {
			if len(jobs) > 0 {
				jobTable(w, view.Flat(jobs), false)
			}
		})
	}
	if err := o.consent.ask(ctx, fmt.Sprintf("Remove %s for good?", text.Count(len(jobs), "ended job"))); err != nil {
		return err
	}
	removed, err := o.jobs.Prune(ctx, jobs)
	o.out.say("Removed %s.", text.Count(len(removed), "job"))
	return errors.Join(err, o.print(removed, nil))
}

func (o jobPruneOptions) print(removed []job.ID, human func(io.Writer)) error {
	return o.out.print(struct {
		DryRun  bool     `json:"dry_run"`
		Removed []job.ID `json:"removed"`
	}{o.dryRun, removed}, human)
}
