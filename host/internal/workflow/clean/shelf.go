package clean

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/backlog"
)

// surveyShelf lists the checkouts, and what lies beside them.
func (s *survey) surveyShelf(ctx context.Context) error {
	shelved, err := git.ReadShelf(s.shelf)
	if err != nil {
		return err
	}
	for _, name := range shelved.Checkouts {
		if !s.named.some() || slices.Contains(s.named.checkouts, name) {
			s.surveyCheckout(ctx, name)
		}
	}
	if s.named.some() {
		return nil
	}
	keep := func(name, why string) {
		bytes, _ := measure(filepath.Join(s.shelf, name))
		s.note(Folder, filepath.Join(s.shelf, name), bytes, why)
	}
	for _, name := range shelved.Refuges {
		keep(name, "rescued from a checkout, and yours to look through and remove")
	}
	for _, name := range shelved.Others {
		isDiff := slices.ContainsFunc(shelved.Checkouts, func(checkout string) bool { return name == diffOf(checkout) })
		switch {
		case isDiff, name == backlog.LogFile:
		case name == backlog.AnswersFolder:
			s.surveyAnswers(ctx)
		default:
			keep(name, "not made by mam")
		}
	}
	return s.surveyLogs(ctx)
}

// surveyAnswers takes a planner's answer along with its job, unless the user has edited it.
func (s *survey) surveyAnswers(ctx context.Context) {
	entries, _ := os.ReadDir(filepath.Join(s.shelf, backlog.AnswersFolder)) // what cannot be listed stays
	for _, entry := range entries {
		f := file{s.shelf, path.Join(backlog.AnswersFolder, entry.Name())}
		id := job.ID(strings.TrimSuffix(entry.Name(), ".md"))
		goes := slices.ContainsFunc(s.jobs, func(j doomed[job.Job]) bool { return j.it.ID == id })
		now, readErr := os.ReadFile(f.path())
		first, err := s.Registry.Text(ctx, id, registry.Result)
		edited := cmp.Or(readErr, err) != nil || len(first) == 0 || !bytes.Equal(now, first)
		s.surveyFile(Report, f, cmp.Or(when(edited, "a plan that you may have edited"), when(!goes, whyNew)))
	}
}

func (s *survey) surveyLogs(ctx context.Context) error {
	running := when(s.runIsOpen(), whyRunning)
	log := file{s.shelf, backlog.LogFile}
	if info, err := os.Lstat(log.path()); err == nil {
		s.surveyFile(Log, log, cmp.Or(running, s.tooNew(info.ModTime()), s.tooNew(s.stored.Run.Ended)))
	}
	sizes, err := s.Registry.RunEvents(ctx, s.Place.Workspace, s.request.Before)
	if len(sizes) == 0 {
		return err
	}
	events := s.note(Log, "the runs' earlier events", 0, running)
	for _, size := range sizes {
		events.Bytes += size
	}
	if events.Goes() {
		s.events = fate{events}
	}
	return err
}

// file is one of mam's, below a folder.
type file struct{ top, rel string }

func (f file) path() string { return filepath.Join(f.top, f.rel) }

// surveyFile returns nil if there is no such file.
func (s *survey) surveyFile(kind Kind, f file, why string) *Item {
	info, err := os.Lstat(f.path())
	if err != nil {
		return nil
	}
	item := s.note(kind, f.path(), info.Size(), cmp.Or(why, when(!info.Mode().IsRegular(), "not made by mam")))
	if item.Goes() {
		s.files = append(s.files, doomed[file]{fate{item}, f})
	}
	return item
}

// remove passes no link.
func (f file) remove() error {
	dir, err := nofollow.Open(f.top)
	if err == nil && path.Dir(f.rel) != "." {
		defer dir.Close()
		dir, err = dir.Inside(path.Dir(f.rel))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Remove(path.Base(f.rel))
}
