package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/view"
)

func (a *app) logCommand() *cobra.Command {
	since := durationFlag(12 * time.Hour)
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Tell what has happened in this workspace, and what to run for whatever is stuck",
		Example: "  mam log --since 12h",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			latest, err := a.Registry.JobsSince(ctx, a.Place.Workspace, time.Now().Add(-time.Minute))
			if err != nil {
				return err
			}
			a.Jobs.CatchUp(ctx, latest...)
			entries, err := view.Timeline(ctx, a.Registry, a.Place.Workspace, time.Now().Add(-time.Duration(since)))
			if err != nil {
				return err
			}
			now, _, err := a.dashboard().Once(ctx)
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
				a.say("Nothing has happened here in the last %s.", view.Span(time.Duration(since)))
			}
			return a.print(entries, func(w io.Writer) { timeline(w, entries) })
		}),
	}
	cmd.Flags().Var(&since, "since", "how far to go back")
	return cmd
}

func timeline(w io.Writer, entries []view.Entry) {
	var rows [][]string
	day := ""
	for _, e := range entries {
		if date := e.Time.Local().Format("Monday 2 January"); date != day {
			day, rows = date, append(rows, []string{date})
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
