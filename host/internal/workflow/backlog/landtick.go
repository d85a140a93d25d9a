package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/bd"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/planfile"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// Untold is the landed tasks that are still open in the check lists or the beads from which they came.
type Untold struct {
	// Tasks has them all.
	Tasks []task.ID
	// Unfound says which lists or items are no longer where they were.
	Unfound []UnfoundError

	folder string
	// lists is by path.
	lists map[string][]listed
	beads []task.Task
}

// UnfoundError is some tasks whose boxes cannot be found.
type UnfoundError struct {
	Tasks []task.ID
	Err   error
}

func (e UnfoundError) Error() string {
	return fmt.Sprintf("%s cannot be ticked: %v. Mend that and run `mam task tick`, or if the list has moved: "+
		"mam task tick %s --file PATH",
		task.Join(e.Tasks, ", "), e.Err, task.Join(e.Tasks, " "))
}

type listed struct {
	planfile.Done
	task task.Task
}

func doneOf(tasks []listed) []planfile.Done {
	done := make([]planfile.Done, len(tasks))
	for i, l := range tasks {
		done[i] = l.Done
	}
	return done
}

// Empty reports whether there is nothing to tick or close.
func (u Untold) Empty() bool { return len(u.Tasks) == 0 }

// String says what [Backlog.Tick] would do, as in "tick t1, t2 in plan.md and close the bead of t3".
func (u Untold) String() string {
	var parts []string
	for _, path := range slices.Sorted(maps.Keys(u.lists)) {
		var ids []string
		for _, l := range u.lists[path] {
			ids = append(ids, l.task.ID.String())
		}
		parts = append(parts, fmt.Sprintf("tick %s in %s", text.Some(ids), u.shown(path)))
	}
	var beads []string
	for _, t := range u.beads {
		id, _ := planfile.Bead(t.Key)
		beads = append(beads, id)
	}
	if beads != nil {
		parts = append(parts, "close "+text.Some(beads)+" in beads")
	}
	return strings.Join(parts, ", and ")
}

func (u Untold) shown(path string) string { return strings.TrimPrefix(path, u.folder+"/") }

// Untold returns those of some tasks that are landed and still open at their source, or with none given, all that
// have never been ticked. folder is in the caller's checkout. It changes nothing, and runs no program.
func (b Backlog) Untold(ctx context.Context, folder string, ids []task.ID) (Untold, error) {
	return b.UntoldIn(ctx, folder, ids, "")
}

// UntoldIn is Untold for a check list that is now at a path, whatever it was imported from.
func (b Backlog) UntoldIn(ctx context.Context, folder string, ids []task.ID, list string) (Untold, error) {
	u := Untold{folder: git.Top(folder), lists: map[string][]listed{}}
	board, err := b.Registry.Board(ctx, b.Workspace)
	if err != nil {
		return u, err
	}
	imports, err := b.Registry.Imports(ctx, b.Workspace)
	if err != nil {
		return u, err
	}
	for t := range board.All() {
		was, imported := imports[t.Key]
		if !imported || !board.Delivered(t) || !slices.Contains(ids, t.ID) && (len(ids) > 0 || was.Ticked) {
			continue
		}
		if _, is := planfile.Bead(t.Key); is && list == "" {
			u.beads, u.Tasks = append(u.beads, t), append(u.Tasks, t.ID)
		}
		path := cmp.Or(list, b.listAt(u.folder, was.Source))
		if path == "" || !planfile.InFile(t.Key, was.Source) {
			continue
		}
		spec, err := b.Registry.TaskSpec(ctx, b.Workspace, t.ID)
		if err != nil {
			return u, err
		}
		u.lists[path] = append(u.lists[path], listed{planfile.Done{Key: t.Key, Source: was.Source, Goal: spec.Goal}, t})
	}
	for _, path := range slices.Sorted(maps.Keys(u.lists)) {
		u.keepOpen(path)
	}
	slices.Sort(u.Tasks)
	return u, nil
}

// listAt returns the path of an import's source, or nothing for a pipe or a folder, which have no boxes.
func (b Backlog) listAt(checkout, source string) string {
	path := source
	for _, root := range []string{checkout, b.Workspace} {
		if !filepath.IsAbs(source) {
			path = filepath.Join(root, source)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return ""
		} else if err == nil {
			break
		}
	}
	return path
}

// keepOpen keeps those of a list's tasks that have an open box in it.
func (u *Untold) keepOpen(path string) {
	tasks := u.lists[path]
	delete(u.lists, path)
	boxes, err := planfile.Boxes(path, doneOf(tasks))
	var gone []task.ID
	for _, l := range tasks {
		if lines, there := boxes[l.Key]; len(lines) > 0 {
			u.lists[path], u.Tasks = append(u.lists[path], l), append(u.Tasks, l.task.ID)
		} else if !there {
			gone = append(gone, l.task.ID)
		}
	}
	if gone != nil {
		err = cmp.Or(err, fmt.Errorf("%s has no item of that name, or has two", u.shown(path)))
		u.Unfound = append(u.Unfound, UnfoundError{gone, err})
	}
}

// Tick ticks the boxes and closes the beads, and says what it has done. One that fails does not stop the others.
func (b Backlog) Tick(ctx context.Context, u Untold) (news []string, err error) {
	var told []task.Task
	var failures []error
	for _, path := range slices.Sorted(maps.Keys(u.lists)) {
		boxes, err := planfile.Tick(path, doneOf(u.lists[path]))
		failures = append(failures, err)
		var ids []task.ID
		for _, l := range u.lists[path] {
			if _, there := boxes[l.Key]; there && err == nil {
				told, ids = append(told, l.task), append(ids, l.task.ID)
			}
		}
		if ids != nil {
			news = append(news, fmt.Sprintf("Ticked %s in %s. That is not committed.",
				task.Join(ids, ", "), u.shown(path)))
		}
	}
	closed, err := b.closeBeads(ctx, u)
	if len(closed) > 0 {
		var ids []string
		for _, t := range closed {
			id, _ := planfile.Bead(t.Key)
			ids = append(ids, id)
		}
		news = append(news, fmt.Sprintf("Closed %s in beads.", strings.Join(ids, ", ")))
	}
	return news, errors.Join(append(failures, err, b.noteTold(context.WithoutCancel(ctx), append(told, closed...)))...)
}

// closeBeads goes round until no more will close, since bd closes no bead before those that block it.
func (b Backlog) closeBeads(ctx context.Context, u Untold) (closed []task.Task, err error) {
	client := bd.Client{Program: mux.Environ(b.Environ).Program("bd"), Folder: u.folder, Environ: b.Environ}
	if len(u.beads) > 0 && client.Program == "" {
		return nil, errors.New("bd is not on PATH, so no bead is closed: install it, and run `mam task tick`")
	}
	for left := u.beads; len(left) > 0; {
		var refused []task.Task
		var failures []error
		for _, t := range left {
			id, _ := planfile.Bead(t.Key)
			if err := client.Close(ctx, id, fmt.Sprintf("Landed by mam as %s: %s", t.ID, t.Title)); err != nil {
				refused, failures = append(refused, t), append(failures, err)
			} else {
				closed = append(closed, t)
			}
		}
		if len(refused) == len(left) {
			return closed, errors.Join(failures...)
		}
		left = refused
	}
	return closed, nil
}

func (b Backlog) noteTold(ctx context.Context, tasks []task.Task) error {
	return b.Registry.Update(ctx, func(tx *registry.Tx) error {
		imports, err := tx.Imports(ctx, b.Workspace)
		for i := 0; err == nil && i < len(tasks); i++ {
			was := imports[tasks[i].Key]
			was.Ticked = true
			err = tx.SaveImport(ctx, tasks[i], was)
		}
		return err
	})
}
