package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/text"
	"mam.local/mam/host/internal/view"
)

func (a *app) listCommand() *cobra.Command {
	var scope scopeFlag
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open jobs and the newest, oldest first",
		Example: "  mam job list\n  mam job list -A --limit -1 --json",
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
			return a.print(view.All(jobs, view.OfJob), func(w io.Writer) { jobTable(w, jobs, scope.all) })
		}),
	}
	scope.add(cmd)
	cmd.Flags().IntVar(&limit, "limit", 100, "how many of the newest to list, `N` or -1 for all; open jobs are always listed")
	return cmd
}

func jobTable(w io.Writer, jobs []job.Job, everywhere bool) {
	rows := [][]string{{"JOB", "SESSION", "STATUS", "AGE", "TOOK", "TASK", "WORKSPACE"}}
	for _, j := range jobs {
		rows = append(rows, []string{string(j.ID), string(j.To), ending(j), span(time.Since(j.Created)), took(j), text.Line(j.Title, 40), j.Workspace})
	}
	table(w, dropLastColumn(rows, !everywhere))
}

func took(j job.Job) string {
	if j.Delivered.IsZero() {
		return ""
	}
	return span(cmp.Or(j.Ended, time.Now()).Sub(j.Delivered))
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a job, with its result, or the agent's screen if it went wrong",
		Example: "  mam job show 0a1b2c3d",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			dossier, err := view.DossierOf(ctx, a.Registry, j)
			if err != nil {
				return err
			}
			return a.print(dossier, func(w io.Writer) { showJob(w, j, dossier) })
		}),
	}
}

func showJob(w io.Writer, j job.Job, d view.Dossier) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "%-10s %s\n", name, value)
		}
	}
	field("Job", string(j.ID))
	field("Task", j.Title)
	field("Session", fmt.Sprintf("%s (%s) in %s", j.To, j.Agent, j.Folder))
	field("Status", ending(j))
	field("Detail", j.Detail)
	if d.WaitingFor != "" {
		field("Waiting", d.WaitingFor.Explain())
	}
	field("Submitted", j.Created.Local().Format(time.DateTime))
	field("Budget", j.Terms.Budget.String())
	if j.Status == job.Running {
		field("Left", span(max(0, time.Until(j.Clocks.Deadline))))
	} else {
		field("Took", took(j))
	}
	for _, section := range [][2]string{{"Result", d.Result}, {"Last reply", d.LastReply}, {"Screen", d.Screen}} {
		if section[1] != "" {
			fmt.Fprintf(w, "\n--- %s\n%s\n", section[0], strings.TrimRight(section[1], "\n"))
		}
	}
}

func (a *app) logsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logs ID",
		Short:   "Print a job's events",
		Example: "  mam job logs 0a1b2c3d",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			events, err := a.Registry.Events(ctx, j.ID, 0)
			if err != nil {
				return err
			}
			return a.print(events, func(w io.Writer) {
				for _, e := range events {
					logLine(w, e)
				}
			})
		}),
	}
}

func logLine(w io.Writer, e job.Event) {
	fmt.Fprintf(w, "%3d %s %-6s %s\n", e.Seq, e.Timestamp.Local().Format(time.DateTime), e.Data.Source, describe(e, job.MaxDetail))
}
