package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/text"
	"mam.local/mam/host/internal/view"
)

func (a *app) listCommand() *cobra.Command {
	var scope scopeFlag
	var limit int
	var asTree bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open jobs and the newest, oldest first",
		Example: "  mam job list --tree\n  mam job list -A --limit -1 --json",
		Args:    checked(cobra.NoArgs),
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
			rows := flat(jobs)
			if asTree {
				rows = tree(jobs)
			}
			return a.print(view.All(slices.DeleteFunc(slices.Clone(rows), jobRow.isHeading), func(row jobRow) view.Job { return view.OfJob(row.Job) }), func(w io.Writer) { jobTable(w, rows, scope.all) })
		}),
	}
	scope.add(cmd)
	cmd.Flags().IntVar(&limit, "limit", 100, "how many of the newest to list, `N` or -1 for all; open jobs are always listed")
	cmd.Flags().BoolVar(&asTree, "tree", false, "put each job below the one whose agent submitted it")
	return cmd
}

type jobRow struct {
	job.Job
	// branch draws the job's place in a tree.
	branch string
}

func (r jobRow) isHeading() bool { return r.Status == "" }

func flat(jobs []job.Job) []jobRow {
	return view.All(jobs, func(j job.Job) jobRow { return jobRow{Job: j} })
}

// tree orders jobs depth first. One whose parent is not listed is a root.
func tree(jobs []job.Job) []jobRow {
	listed := map[job.ID]bool{}
	children := map[job.ID][]job.Job{}
	for _, j := range jobs {
		parent := j.Parent
		if listed[j.ID] = true; !listed[parent] {
			parent = ""
		}
		if heading := job.ID(j.Loop); heading != "" {
			// A loop stands in the tree as a heading over its steps.
			if len(children[heading]) == 0 {
				children[parent] = append(children[parent], job.Job{ID: heading})
			}
			parent = heading
		}
		children[parent] = append(children[parent], j)
	}
	var rows []jobRow
	var walk func(parent job.ID, indent string)
	walk = func(parent job.ID, indent string) {
		for i, j := range children[parent] {
			branch, below := "├─", "│ "
			if parent == "" {
				branch, below = "", ""
			} else if i == len(children[parent])-1 {
				branch, below = "└─", "  "
			}
			rows = append(rows, jobRow{j, indent + branch})
			walk(j.ID, indent+below)
		}
	}
	walk("", "")
	return rows
}

func jobTable(w io.Writer, jobs []jobRow, everywhere bool) {
	rows := [][]string{{"JOB", "SESSION", "STATUS", "ENDED BY", "AGE", "TOOK", "TASK", "WORKSPACE"}}
	for _, j := range jobs {
		if j.isHeading() {
			rows = append(rows, []string{j.branch + string(j.ID)})
			continue
		}
		rows = append(rows, []string{
			j.branch + string(j.ID), string(j.To), standing(j.Job), string(j.By),
			span(time.Since(j.Created)), took(j.Job), text.Line(j.Title, 40), j.Workspace,
		})
	}
	table(w, dropLastColumn(rows, !everywhere))
}

// standing is a job's status, with what an open one is waiting for.
func standing(j job.Job) string {
	switch {
	case !j.Open():
		return ending(j)
	case j.Asking():
		return "running (asking)"
	case j.Paused():
		return string(j.Status) + " (usage limit)"
	case j.Finish.Checking:
		return "running (validating)"
	case j.Stage() == job.Finishing:
		return "running (children)"
	}
	return string(j.Status)
}
