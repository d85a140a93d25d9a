package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/view"
)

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
	field("Status", view.Standing(j))
	field("Detail", j.Detail)
	if d.WaitingFor != "" {
		field("Waiting", d.WaitingFor.Explain())
	}
	field("Question", d.Question)
	field("Loop", j.Loop)
	field("Parent", string(j.Parent))
	field("Validate", j.Terms.Validate.Command)
	if !j.Created.IsZero() {
		field("Submitted", j.Created.Local().Format(time.DateTime))
	}
	field("Budget", fmt.Sprintf("%s (silence %s, queue %s)", j.Allowance(), j.Terms.Idle, j.Terms.Queue))
	if j.Stage() == job.Working && !j.Paused() {
		field("Left", view.Span(max(0, time.Until(j.Clocks.Deadline))))
	} else {
		field("Took", view.Took(j))
	}
	if t := j.Tokens; t.String() != "" {
		field("Tokens", fmt.Sprintf("%s: %d in, %d out, %d read from and %d written to the cache", t, t.Input, t.Output, t.CacheRead, t.CacheWrite))
	}
	for _, section := range [][2]string{{"Result", d.Result}, {"Validation", d.Validation}, {"Last reply", d.LastReply}, {"Screen", d.Screen}} {
		if section[1] != "" {
			fmt.Fprintf(w, "\n--- %s\n%s\n", section[0], strings.TrimRight(section[1], "\n"))
		}
	}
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
	_, err := a.Supervisor.Wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}, PastQuestions: true, Event: func(_ job.Job, e job.Event) {
		if err := a.print(e, func(w io.Writer) { logLine(w, e) }); err != nil {
			stop(err)
		}
	}})
	return err
}

func logLine(w io.Writer, e job.Event) {
	fmt.Fprintf(w, "%3d %s %-6s %s\n", e.Seq, e.Timestamp.Local().Format(time.DateTime), e.Data.Source, view.Describe(e, job.MaxDetail))
}
