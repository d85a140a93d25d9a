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
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
)

type logOptions struct {
	since durationFlag
	task  task.ID

	out       *printer
	workspace string
	registry  *registry.Registry
	jobs      *dispatch.Dispatcher
	board     top.Board
}

func logCommand(f *factory) *cobra.Command {
	o := logOptions{out: f.out, since: durationFlag(12 * time.Hour)}
	var only string
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Tell what has happened in this workspace, and what to run for whatever is stuck",
		Example: "  mam log --since 12h\n  mam log --task t3",
		Args:    noArgs,
	}
	cmd.Flags().Var(&o.since, "since", "how far to go back")
	cmd.Flags().StringVar(&only, "task", "", "tell only of the task `ID`: in full, and by default from its beginning")
	cmd.RunE = f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) (err error) {
		if cmd.Flags().Changed("task") {
			o.task, err = task.ParseID(only)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("since") {
				o.since = 0
			}
		}
		o.workspace = c.Place.Workspace
		o.registry = c.Registry
		o.jobs = c.Jobs
		o.board = f.board(c)
		return o.run(ctx)
	})
	return cmd
}

func (o logOptions) run(ctx context.Context) error {
	latest, err := o.registry.JobsSince(ctx, o.workspace, time.Now().Add(-time.Minute))
	if err != nil {
		return err
	}
	o.jobs.CatchUp(ctx, latest...)
	var since time.Time
	if o.since != 0 {
		since = time.Now().Add(-time.Duration(o.since))
	}
	entries, err := view.Timeline(ctx, o.registry, o.workspace, since, o.task)
	if err != nil {
		return err
	}
	now, _, err := o.board.Once(ctx)
	if err != nil {
		return err
	}
	for _, need := range now.Needs {
		entry := view.Entry{
			Time: time.Now().UTC(), Session: need.Session, JobID: need.Job, LoopID: need.Loop, TaskID: need.Task,
			What: fmt.Sprintf("needs you (%s): %s", need.Kind, need.Detail), Next: need.Next,
		}
		if entry.About(o.task) {
			entries = append(entries, entry)
		}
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
		switch {
		case who != "": // a task's session is named after it
		case e.TaskID != 0:
			who = e.TaskID.String()
		default:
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
