package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/planfile"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

const taskImportHelp = `Add the tasks of a plan, or bring them up to date. The format is told from the content:

  a Markdown check list     each top item is a task, and what is indented below it is its text
  a folder of Markdown      each file with front matter is a task, as Backlog.md has them
  spec-kit's tasks.md       each phase is a task
  beads                     bd export, bd list --json or bd ready --json
  GitHub issues             gh issue list --json number,title,body,state,labels,url,blockedBy

The items of a check list are independent, unless they say otherwise:

  - [ ] Store carts
    id: carts
    Acceptance: a cart survives a restart
  - [ ] Take payments (after: carts)
    priority: 1
    agent: codex

What is done is not imported. GitHub issues are held unless --label chose them, since anyone can write one.
Importing again adds no task twice, and keeps what you have done by hand. Without an id, an item is known by its
file and its title.`

type taskImportOptions struct {
	labels []string
	dryRun bool

	out      *printer
	importer taskImporter
}

func taskImportCommand(f *factory) *cobra.Command {
	o := taskImportOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the tasks of a file, of a folder, or with - of standard input",
		Long:  taskImportHelp,
		Example: `  mam task import plan.md --dry-run
  bd export | mam task import -
  gh issue list --limit 1000 --json number,title,body,state,labels,url | mam task import - --label mam`,
		Args: checked(cobra.ExactArgs(1)),
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.importer = f.taskImporter(c)
			return o.run(ctx, args[0])
		}),
	}
	cmd.Flags().StringArrayVar(&o.labels, "label", nil,
		"take only the tasks with this `LABEL`; if repeated, those with all of them")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the tasks and what each comes after, and change nothing")
	return cmd
}

func (o taskImportOptions) run(ctx context.Context, path string) error {
	// A whole plan is in memory at once, and by default the collector would let garbage double that.
	defer debug.SetGCPercent(debug.SetGCPercent(40))
	batch, err := o.importer.read(ctx, path, o.labels)
	if err != nil {
		return err
	}
	imported, err := o.importer.backlog.Import(ctx, batch, o.dryRun)
	if err != nil {
		return err
	}
	v := view.OfTaskImport(batch, imported, o.dryRun)
	err = o.out.print(v, func(w io.Writer) { importTable(w, v) })
	o.importer.sum(v)
	if o.dryRun {
		return err
	}
	sayHowToRelease(o.out, v)
	stored, readErr := o.importer.backlog.Registry.Backlog(ctx, o.importer.backlog.Workspace)
	if readErr == nil {
		sayHowToGoOn(o.out, imported.Board, view.OfRun(stored))
	}
	return err
}

// taskImporter is for each command that takes a plan.
type taskImporter struct {
	out     *printer
	stdin   io.Reader
	place   git.Place
	backlog backlog.Backlog
}

func (f *factory) taskImporter(c *core.Core) taskImporter {
	return taskImporter{out: f.out, stdin: f.streams.In, place: c.Place, backlog: c.Backlog}
}

// read reads and checks a file, a folder, or for "-" standard input. It changes nothing.
func (i taskImporter) read(ctx context.Context, path string, labels []string) (task.Batch, error) {
	reader := planfile.Reader{Name: i.place.Name, Labels: labels, Now: time.Now()}
	if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
		return reader.Folder(path)
	}
	data, err := input.File(ctx, i.stdin, path, planfile.MaxBytes)
	if err != nil {
		return task.Batch{}, fmt.Errorf("read the tasks: %w", err)
	}
	return reader.File(path, data)
}

// take imports what was read, for a command whose result is something else: it writes only to standard error.
func (i taskImporter) take(ctx context.Context, batch task.Batch) error {
	imported, err := i.backlog.Import(ctx, batch, false)
	if err != nil {
		return err
	}
	v := view.OfTaskImport(batch, imported, false)
	for _, t := range v.Tasks {
		if t.Note != "" || t.Effect == task.Gone || t.Effect == task.Dropped {
			i.out.say("%s, %s: %s", t.TaskID, text.Line(t.Title, 50), joinNotes(string(t.Effect), importNote(t)))
		}
	}
	i.sum(v)
	sayHowToRelease(i.out, v)
	return nil
}

func (i taskImporter) sum(v view.TaskImport) {
	for _, note := range v.Notes {
		i.out.say("%s", note)
	}
	i.out.say("Read as %s: %s.", v.Format, v.Summary())
	if v.DryRun {
		i.out.say("This was a dry run, and nothing has changed.")
	}
}

func importTable(w io.Writer, v view.TaskImport) {
	if len(v.Tasks) == 0 {
		return
	}
	rows := [][]string{{"TASK", "IMPORT", "STATUS", "AFTER", "TITLE", "DETAIL"}}
	for _, t := range v.Tasks {
		after := task.Join(t.After, ",")
		// One long cell would widen every line.
		if len(t.After) > 6 {
			after, t.Note = fmt.Sprintf("%d tasks", len(t.After)), joinNotes(t.Note, "after "+after)
		}
		rows = append(rows, []string{
			t.TaskID.String(), string(t.Effect), string(t.Status), after, text.Line(t.Title, 50), importNote(t),
		})
	}
	table(w, rows)
}

// importNote leaves out a detail that only repeats what the task comes after.
func importNote(t view.ImportedTask) string {
	if t.Status == task.Waiting && !strings.Contains(t.Detail, "mam task") {
		return t.Note
	}
	return joinNotes(t.Note, strings.Join(strings.Fields(t.Detail), " "))
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

func sayHowToRelease(out *printer, v view.TaskImport) {
	var held []task.ID
	for _, t := range v.Tasks {
		if t.Status == task.Held && (t.Effect == task.Added || t.Effect == task.Updated) {
			held = append(held, t.TaskID)
		}
	}
	const mostToName = 50
	switch {
	case len(held) > mostToName:
		out.say("%d are held. Read one with `mam task show ID`, and let it start with: mam task release ID", len(held))
	case held != nil:
		out.say("Read a held task with `mam task show %s`, and let them start with: mam task release %s",
			held[0], task.Join(held, " "))
	}
}
