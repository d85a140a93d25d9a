package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) listCommand() *cobra.Command {
	var scope scopeFlag
	var limit int
	var asTree bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open jobs and the newest, oldest first",
		Example: "  mam job list --tree\n  mam job list -A --limit -1 --json",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			jobs, err := a.Registry.Jobs(ctx, scope.workspace(a), limit)
			if err != nil {
				return err
			}
			switch {
			case len(jobs) == 0:
				a.say("No jobs here. Submit one with: mam job submit --to NAME --prompt \"...\"")
				return a.print([]view.Job{}, nil)
			case limit > 0 && len(jobs) >= limit:
				defer a.say("These are the open jobs and the newest %d; --limit -1 lists all.", limit)
			}
			rows := view.Flat(jobs)
			if asTree {
				rows = view.Tree(jobs)
			}
			return a.print(view.All(slices.DeleteFunc(slices.Clone(rows), view.Row.IsHeading),
				func(row view.Row) view.Job { return view.OfJob(row.Job) }), func(w io.Writer) {
				jobTable(w, rows, scope.all)
			})
		}),
	}
	scope.add(cmd)
	cmd.Flags().IntVar(&limit, "limit", 50,
		"how many of the newest to list, `N` or -1 for all; open jobs are always listed")
	cmd.Flags().BoolVar(&asTree, "tree", false, "put each job below the one whose agent submitted it")
	return cmd
}

func jobTable(w io.Writer, jobs []view.Row, everywhere bool) {
	rows := [][]string{{"JOB", "SESSION", "STATUS", "ENDED BY", "AGE", "TOOK", "TASK", "WORKSPACE"}}
	for _, j := range jobs {
		if j.IsHeading() {
			rows = append(rows, []string{j.Branch + string(j.ID)})
			continue
		}
		rows = append(rows, []string{
			j.Branch + string(j.ID), string(j.To), view.Standing(j.Job), string(j.By),
			view.Span(time.Since(j.Created)), view.Took(j.Job), text.Line(j.Title, 40), j.Workspace,
		})
	}
	table(w, dropLastColumn(rows, !everywhere))
}
