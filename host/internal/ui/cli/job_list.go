package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

type jobListOptions struct {
	scope  scopeFlag
	limit  int
	asTree bool

	out       *printer
	workspace string
	registry  *registry.Registry
}

func jobListCommand(f *factory) *cobra.Command {
	o := jobListOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open jobs and the newest, oldest first",
		Example: "  mam job list --tree\n  mam job list -A --limit -1 --json",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.registry = c.Registry
			return o.run(ctx)
		}),
	}
	o.scope.add(cmd)
	cmd.Flags().IntVar(&o.limit, "limit", 50,
		"how many of the newest to list, `N` or -1 for all; open jobs are always listed")
	cmd.Flags().BoolVar(&o.asTree, "tree", false,
		"put each job below the one whose agent submitted it, or its loop or task")
	return cmd
}

func (o jobListOptions) run(ctx context.Context) error {
	jobs, err := o.registry.Jobs(ctx, o.scope.or(o.workspace), o.limit)
	switch {
	case err != nil:
		return err
	case len(jobs) == 0:
		o.out.say("No jobs here. Submit one with: mam job submit --to NAME --prompt \"...\"")
		return o.out.print([]view.Job{}, nil)
	case o.limit > 0 && len(jobs) >= o.limit:
		defer o.out.say("These are the open jobs and the newest %d; --limit -1 lists all.", o.limit)
	}
	rows := view.Flat(jobs)
	if o.asTree {
		ofTasks, err := o.registry.TaskLoopsOf(ctx, jobs)
		if err != nil {
			return err
		}
		rows = view.Tree(jobs, ofTasks)
	}
	jobRows := slices.DeleteFunc(slices.Clone(rows), view.Row.IsHeading)
	listed := view.All(jobRows, func(row view.Row) view.Job { return view.OfJob(row.Job) })
	return o.out.print(listed, func(w io.Writer) { jobTable(w, rows, o.scope.all) })
}

func jobTable(w io.Writer, jobs []view.Row, everywhere bool) {
	rows := [][]string{{"JOB", "SESSION", "STATUS", "ENDED BY", "AGE", "TOOK", "TASK", "WORKSPACE"}}
	for _, j := range jobs {
		if j.IsHeading() {
			rows = append(rows, []string{j.Heading()})
			continue
		}
		rows = append(rows, []string{
			j.Branch + string(j.ID), string(j.To), view.Standing(j.Job), string(j.By),
			view.Span(time.Since(j.Created)), view.Took(j.Job), text.Line(j.Title, 40), j.Workspace,
		})
	}
	table(w, dropLastColumn(rows, !everywhere))
}
