// Package importer owns the way in from the scripts that mam replaces: it reads
// their sessions and jobs as untrusted files, changes none, and registers what it can prove.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// oldFolder holds all that the scripts kept.
const oldFolder = ".mam"

// Report is what an import did, or would do.
type Report struct {
	Sessions []session.Session
	Jobs     []job.Job
	// Already counts the rows that an earlier import took.
	Already int
	Unused  []Unused
}

// Unused is a row, or a whole file, that could not be used.
type Unused struct {
	File   string `json:"file"`
	Row    string `json:"row"`
	Reason string `json:"reason"`
}

var errAlready = errors.New("already imported")

// run is one import.
type run struct {
	*launch.Launcher
	workspace string
	dryRun    bool
	report    Report
}

// Import reads the old files of a workspace, and those of the caller's folder in it.
// Each row is a transaction of its own, so an import that was cut short can be run again.
func Import(ctx context.Context, l *launch.Launcher, place git.Place, dryRun bool) (Report, error) {
	r := &run{Launcher: l, workspace: place.Workspace, dryRun: dryRun}
	for _, folder := range slices.Compact([]string{place.Workspace, place.Folder}) {
		if err := r.folder(ctx, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return r.report, fmt.Errorf("import from %s: %w", folder, err)
		}
	}
	return r.report, ctx.Err()
}

func (r *run) folder(ctx context.Context, folder string) error {
	root, err := nofollow.Open(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	old, err := root.Sub(oldFolder)
	if err != nil {
		return err
	}
	defer old.Close()
	r.sessions(ctx, old, folder)
	r.jobs(ctx, old, folder)
	return nil
}

// note records why a row was not taken, and reports whether it was.
func (r *run) note(file, row string, err error) bool {
	switch {
	case errors.Is(err, errAlready):
		r.report.Already++
	case err != nil:
		unused := Unused{text.Line(file, 100), text.Line(row, 100), text.Line(err.Error(), 600)}
		r.report.Unused = append(r.report.Unused, unused)
	}
	return err == nil
}
