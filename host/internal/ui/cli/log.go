package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
)

type logOptions struct {
	since durationFlag

	out       *printer
	workspace string
	registry  *registry.Registry
	jobs      *dispatch.Dispatcher
	board     top.Board
}

func logCommand(f *factory) *cobra.Command {
	o := logOptions{out: f.out, since: durationFlag(12 * time.Hour)}
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Tell what has happened in this workspace, and what to run for whatever is stuck",
		Example: "  mam log --since 12h",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.registry = c.Registry
			o.jobs = c.Jobs
			o.board = f.board(c)
			return o.run(ctx)
		}),
	}
	cmd.Flags().Var(&o.since, "since", "how far to go back")
	return cmd
}

func (o logOptions) run(ctx context.Context) error {
	latest, err := o.registry.JobsSince(ctx, o.workspace, time.Now().Add(-time.Minute))
	if err != nil {
		return err
	}
	o.jobs.CatchUp(ctx, latest...)
	entries, err := view.Timeline(ctx, o.registry, o.workspace, time.Now().Add(-time.Duration(o.since)))
	if err != nil {
		return err
	}
	now, _, err := o.board.Once(ctx)
	if err != nil {
		return err
	}
	for _, need := range now.Needs {
		entries = append(entries, view.Entry{
			Time: time.Now().UTC(), Session: need.Session, JobID: need.Job, LoopID: need.Loop,
			What: fmt.Sprintf("needs you (%s): %s", need.Kind, need.Detail), Next: need.Next,
		})
	}
	if len(entries) == 0 {
		o.out.say("Nothing has happened here in the last %s.", view.Span(time.Duration(o.since)))
	}
	return o.out.print(entries, func(w io.Writer) { timeline(w, entries) })
}

func timeline(w io.Writer, entries []view.Entry) {
	var rows [][]string
	day := ""
	for _, e := range entries {
		if date := e.Time.Local().Format("Monday 2 January"); date != day {
			day = date
			rows = append(rows, []string{date})
		}
		who := strings.TrimSpace(string(e.Session) + " " + string(e.JobID))
		if who == "" {
			who = string(e.LoopID)
		}
		rows = append(rows, []string{clock(e.Time), who, e.What})
		for next := range strings.Lines(e.Next) {
			rows = append(rows, []string{" ", " ", "  " + strings.TrimSpace(next)})
		}
	}
	if len(rows) > 0 {
		table(w, rows)
	}
}
