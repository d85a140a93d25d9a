package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

type taskShowOptions struct {
	out       *printer
	workspace string
	registry  *registry.Registry
	reporter  taskReporter
}

func taskShowCommand(f *factory) *cobra.Command {
	o := taskShowOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "show ID...",
		Short:   "Show what tasks ask for, their rounds, what was said of their work, and what to type next",
		Example: "  mam task show t3",
	}
	f.onTasks(cmd, rescuing, anyTask, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		o.workspace = c.Place.Workspace
		o.registry = c.Registry
		o.reporter = f.taskReporter(c)
		return o.run(ctx, ids)
	})
	return cmd
}

func (o taskShowOptions) run(ctx context.Context, ids []task.ID) error {
	board, err := o.registry.Board(ctx, o.workspace)
	if err != nil {
		return err
	}
	tasks, err := tasksOn(board, ids)
	if err != nil {
		return err
	}
	dossiers, err := view.TaskDossiersOf(ctx, o.registry, board, tasks)
	if err != nil {
		return err
	}
	err = printEach(o.out, dossiers, func(w io.Writer) {
		for i, d := range dossiers {
			if i > 0 {
				fmt.Fprintln(w)
			}
			o.showTaskFields(w, board, tasks[i], d)
			o.showTaskTexts(ctx, w, tasks[i], d)
		}
	})
	if err != nil {
		return err
	}
	for _, d := range dossiers {
		if d.Next != "" {
			o.out.say("%s", d.Next)
		}
	}
	return o.reporter.advise(ctx, board, tasks)
}

func (o taskShowOptions) showTaskFields(w io.Writer, board *task.Board, t task.Task, d view.TaskDossier) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "%-10s %s\n", name, value)
		}
	}
	moment := func(name string, at time.Time) {
		if !at.IsZero() {
			field(name, at.Local().Format(time.DateTime))
		}
	}
	related := func(name string, ids []task.ID) {
		for _, id := range ids {
			// One that the board lacks was merged, and has been cleaned away.
			about := string(task.Merged)
			if other, err := board.Get(id); err == nil {
				about = fmt.Sprintf("%s: %s", other.Status, other.Title)
			}
			field(name, fmt.Sprintf("%s, %s", id, about))
			name = ""
		}
	}
	field("Task", d.TaskID.String())
	field("Title", d.Title)
	field("Status", string(d.Status))
	if t.Status.Lost() {
		// What the board adds to the reason has lines of its own here.
		d.Detail = t.Detail
	}
	field("Detail", o.out.aimed(d.Detail))
	field("Priority", strconv.Itoa(int(d.Priority)))
	related("After", d.After)
	related("Needed by", d.NeededBy)
	field("Agent", d.Agent)
	if len(d.Creators) > 1 {
		field("Written by", strings.Join(d.Creators, ", "))
	}
	field("Reviewer", strings.Join(d.Reviewers, ", "))
	for _, c := range d.Commits {
		field("Commit", aboutCommit(c))
	}
	field("Work", d.Ref)
	for _, flag := range d.Flags {
		if flag.Kind != view.Remarks {
			field("Flag", flag.String())
		}
	}
	for _, remark := range d.Remarks {
		field("Remark", remark)
	}
	moment("Added", d.CreatedAt)
	moment("Started", d.StartedAt)
	moment("Changed", d.UpdatedAt)
	effort := t.Effort(time.Now())
	if effort.Attempts > 1 {
		field("Attempts", fmt.Sprintf("%d, with %s in all", effort.Attempts, text.Count(effort.Rounds, "round")))
	}
	field("Took", view.CostOf(effort).Took())
	field("Tokens", cmp.Or(view.CostOf(effort).Used(), d.Tokens.String()))
}

func aboutCommit(c task.Commit) string {
	about := []string{c.Hash}
	if c.Reverts {
		about = append(about, "the revert")
	} else if c.Size.Files > 0 {
		files := text.Count(c.Size.Files, "file")
		about = append(about, fmt.Sprintf("+%d -%d in %s", c.Size.Added, c.Size.Removed, files))
	}
	if c.Landed {
		about = append(about, "landed")
	}
	return strings.Join(about, ", ")
}

func (o taskShowOptions) showTaskTexts(ctx context.Context, w io.Writer, t task.Task, d view.TaskDossier) {
	if rows := loopRows(ctx, o.registry, d.Loop); len(rows) > 0 {
		heading := "Rounds"
		if t.Afresh != "" {
			heading = "Rounds of the attempt that was given up"
		}
		fmt.Fprintf(w, "\n--- %s\n", heading)
		loopTable(w, rows)
	}
	for _, section := range d.Sections() {
		fmt.Fprintf(w, "\n--- %s\n%s\n", section[0], strings.TrimRight(section[1], "\n"))
	}
}
