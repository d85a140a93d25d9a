package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
)

type jobShowOptions struct {
	out      *printer
	registry *registry.Registry
	jobs     *dispatch.Dispatcher
}

func jobShowCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a job, with its result, or the agent's screen if it went wrong",
		Example: "  mam job show 0a1b2c3d",
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(jobIDs(recentJobs)),
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			return jobShowOptions{out: f.out, registry: c.Registry, jobs: c.Jobs}.run(ctx, j)
		}),
	}
}

func (o jobShowOptions) run(ctx context.Context, j job.Job) error {
	o.jobs.CatchUp(ctx, j)
	dossier, err := view.DossierOf(ctx, o.registry, j)
	if err != nil {
		return err
	}
	return o.out.print(dossier, func(w io.Writer) { showJob(w, j, dossier) })
}

func showJob(w io.Writer, j job.Job, d view.Dossier) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "%-10s %s\n", name, value)
		}
	}
	field("Job", string(j.ID))
	field("Task", j.Title)
	field("Session", strings.TrimSuffix(fmt.Sprintf("%s (%s) in %s", j.To, j.Agent, j.Folder), " in "))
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
		field("Left", view.Span(max(0, j.Clocks.Deadline.Sub(cmp.Or(j.Hold.Since, time.Now())))))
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
	for i, note := range d.Notes {
		if i >= len(d.Notes)-d.NotesUnheard {
			note += " (the agent has not been given this)"
		}
		field("You said", note)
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
		return fmt.Sprintf("for you, in `mam answer` or `mam attach %s`: %s", j.Session, j.Dialog)
	case j.Stalled != "":
		return fmt.Sprintf("for you, in `mam attach %s`: %s", j.Session, j.Stalled)
	case j.WaitingFor != "":
		return j.WaitingFor.Explain()
	}
	return ""
}
