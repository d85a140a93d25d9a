package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a job, with its result, or the agent's screen if it went wrong",
		Example: "  mam job show 0a1b2c3d",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			a.Jobs.CatchUp(ctx, j)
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
	field("Status", view.Standing(j))
	field("Detail", j.Detail)
	field("Waiting", waitingFor(d.Job))
	field("Question", d.Question)
	field("Loop", string(loop.Of(j.Owner)))
	field("Parent", string(j.Parent))
	field("Validate", j.Terms.Validate.Command)
	if !j.Created.IsZero() {
		field("Submitted", j.Created.Local().Format(time.DateTime))
	}
	field("Budget", fmt.Sprintf("%s (silence %s, queue %s)", j.Allowance(), j.Terms.Idle, j.Terms.Queue))
	switch {
	case j.Stage() == job.Working && !j.Paused():
		field("Left", view.Span(max(0, time.Until(j.Clocks.Deadline))))
	case j.Open():
		field("So far", view.Took(j))
	default:
		field("Took", view.Took(j))
	}
	if t := j.Tokens; t.String() != "" {
		field("Tokens", fmt.Sprintf("%s: %d in, %d out, %d read from and %d written to the cache", t, t.Input, t.Output,
			t.CacheRead, t.CacheWrite))
	}
	for _, denial := range d.Denials {
		field("Denied", denial.What+" — "+denial.Reason)
	}
	// The screen and the reply are kept from a stall or a bad ending, and the job may have moved on.
	when := ""
	if j.Open() || j.Status == job.Completed {
		when = " when the job last stalled"
	}
	sections := [][2]string{
		{"Result", d.Result}, {"Validation", d.Validation}, {"Last reply" + when, d.LastReply},
		{"Screen" + when, d.Screen},
	}
	for _, section := range sections {
		if section[1] != "" {
			fmt.Fprintf(w, "\n--- %s\n%s\n", section[0], strings.TrimRight(section[1], "\n"))
		}
	}
}

func waitingFor(j view.Job) string {
	switch {
	case j.Dialog != "":
		return fmt.Sprintf("for you, in `mam attach %s`: %s", j.Session, j.Dialog)
	case j.Stalled != "":
		return fmt.Sprintf("for you, in `mam attach %s`: %s", j.Session, j.Stalled)
	case j.WaitingFor != "":
		return j.WaitingFor.Explain()
	}
	return ""
}

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:     "logs ID",
		Short:   "Print a job's events",
		Example: "  mam job logs 0a1b2c3d --follow",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			if follow {
				return a.followLog(ctx, j)
			}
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
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the job ends; with --json, an event on each line")
	return cmd
}

func (a *app) followLog(ctx context.Context, j job.Job) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.streaming = true
	_, err := a.Supervisor.Wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}, PastQuestions: true,
		Event: func(_ job.Job, e job.Event) {
			if err := a.print(e, func(w io.Writer) { logLine(w, e) }); err != nil {
				stop(err)
			}
		}})
	return err
}

func logLine(w io.Writer, e job.Event) {
	fmt.Fprintf(w, "%3d %s %-6s %s\n", e.Seq, e.Timestamp.Local().Format(time.DateTime), e.Data.Source,
		view.Describe(e, job.MaxDetail))
}
