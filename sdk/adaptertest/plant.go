package adaptertest

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/sdk"
)

// started is when every holder started.
var started = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func pointer(r role) string { return fmt.Sprintf("Job 0a1b2c3%d from mam:", r) }

func (t *trial) folderOf(r role) string {
	if r == stranger {
		return t.folder + "-2"
	}
	return t.folder
}

// placeholders fills in a template for a role. Overrides are pairs of a placeholder and its value.
func (t *trial) placeholders(r role, overrides ...string) *strings.Replacer {
	id := string(t.id(r))
	return strings.NewReplacer(append(overrides,
		"{{id}}", id,
		"{{id8}}", id[:min(8, len(id))],
		"{{n}}", strconv.Itoa(int(r)),
		"{{parent}}", string(t.id(r-1)),
		"{{folder}}", t.folderOf(r),
		"{{folder_key}}", notAlphanumeric.ReplaceAllString(t.folderOf(r), "-"),
		"{{prompt}}", pointer(r)+" read the brief and do what it says",
		"{{pid}}", strconv.Itoa(os.Getpid()),
		"{{start}}", strconv.FormatInt(started.Unix(), 10),
		"{{start_ms}}", strconv.FormatInt(started.UnixMilli(), 10),
	)...)
}

// populate plants every role but nobody, the target first so that it is not the newest.
func (t *trial) populate() {
	t.applyAll(t.fixture.Home, t.placeholders(nobody))
	for _, r := range []role{target, targetChild, neighbour, neighbourChild, stranger} {
		files := t.fixture.Conversation
		if r == targetChild || r == neighbourChild {
			files = t.fixture.Subagent
		}
		for _, file := range files {
			// All the ids begin alike, so a short name can be only one conversation's.
			short := strings.Contains(file.Path, "{{id8}}")
			if short && r != target && !strings.Contains(file.Path, "{{n}}") {
				continue
			}
			path := t.apply(file, t.placeholders(r))
			if short || strings.Contains(file.Path, "{{id}}") || strings.Contains(file.Path, "{{parent}}") {
				t.owners[path] = r
			}
		}
	}
}

// hold makes a process the target's holder, and returns it with the files that
// say so. It has this program's pid, which the kernel names as a lock's owner.
func (t *trial) hold(overrides ...string) (sdk.Process, []string) {
	files := t.applyAll(t.fixture.Holder, t.placeholders(target, overrides...))
	p := t.process(os.Getpid(), t.description.Executable)
	for _, lock := range t.locks {
		p.OpenFiles = append(p.OpenFiles, lock.Name())
	}
	return p, files
}

func (t *trial) process(pid int, argv ...string) sdk.Process {
	return sdk.Process{PID: pid, Parent: 1, Started: started, Argv: argv, Folder: t.folder, FilesKnown: true}
}

// otherPID is above any pid that a system gives out, so no real lock names it.
const otherPID = 1<<22 + 1

func (t *trial) unlock() {
	for _, lock := range t.locks {
		// A child that is being started shares the descriptor, so closing alone may not unlock.
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
		lock.Close()
	}
	t.locks = nil
}

func (t *trial) applyAll(files []File, fill *strings.Replacer) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, t.apply(file, fill))
	}
	return paths
}

// apply carries out one template, and returns the path that it changed.
func (t *trial) apply(file File, fill *strings.Replacer) string {
	root, name, text := t.home.Roots[file.Root], fill.Replace(file.Path), fill.Replace(file.Text)
	if root == "" || !filepath.IsLocal(name) {
		t.must(fmt.Errorf("the fixture's %s/%s is below no root in the scratch home: check the root's name, "+
			"and list its variables in fixture.json", file.Root, file.Path))
	}
	path := filepath.Join(root, name)
	if path, ok := strings.CutSuffix(path, ".remove"); ok {
		t.must(os.RemoveAll(path))
		return path
	}
	t.must(os.MkdirAll(filepath.Dir(path), 0o700))
	if path, ok := strings.CutSuffix(path, ".sql"); ok {
		if err := t.runSQL(path, text); err != nil {
			t.must(fmt.Errorf("the fixture's %s/%s: %w", file.Root, file.Path, err))
		}
		return path
	}
	path, locked := strings.CutSuffix(path, ".flock")
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	t.must(err)
	_, err = out.WriteString(text)
	if locked {
		t.locks = append(t.locks, out)
		t.must(errors.Join(err, syscall.Flock(int(out.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)))
	} else {
		t.must(errors.Join(err, out.Close()))
	}
	return path
}

func (t *trial) runSQL(path, script string) error {
	db, err := sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return err
	}
	_, err = db.ExecContext(t.ctx, "PRAGMA synchronous = off;\n"+script)
	return errors.Join(err, db.Close())
}

// snapshot returns the text of every regular file in the scratch folder.
func (t *trial) snapshot() map[string]string {
	files := map[string]string{}
	t.must(filepath.WalkDir(t.scratch, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}
