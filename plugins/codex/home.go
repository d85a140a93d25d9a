package codex

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

const (
	homeRoot   sdk.RootName = "home"
	sqliteRoot sdk.RootName = "sqlite"
)

// The subfolders of the home that hold files of one thread.
const (
	sessions     = "sessions"
	archive      = "archived_sessions"
	locks        = "thread-writer-locks"
	snapshots    = "shell_snapshots"
	capabilities = "tui-thread-reference-capabilities"
)

func roots() []sdk.Root {
	all := []sdk.Root{
		{Name: homeRoot, Templates: []string{"${CODEX_HOME}", "${HOME}/.codex"}, Erasable: true},
		{Name: sqliteRoot, Templates: []string{"${CODEX_SQLITE_HOME}", "${CODEX_HOME}", "${HOME}/.codex"}, Erasable: true},
	}
	// People link these elsewhere, and the sandbox follows a link only into a root.
	for _, sub := range []string{sessions, archive, locks, snapshots, capabilities} {
		all = append(all, sdk.Root{Name: sdk.RootName(sub), Templates: []string{"${CODEX_HOME}/" + sub, "${HOME}/.codex/" + sub}})
	}
	return all
}

// store is where one installation keeps its files, and its databases.
type store struct{ home, databases string }

func storeOf(home sdk.Home) (store, error) {
	if home.Roots[homeRoot] == "" {
		return store{}, errors.New("cannot find Codex's home: set HOME or CODEX_HOME")
	}
	return store{home: home.Roots[homeRoot], databases: cmp.Or(home.Roots[sqliteRoot], home.Roots[homeRoot])}, nil
}

func (s store) path(elems ...string) string { return filepath.Join(s.home, filepath.Join(elems...)) }

// lower gives an id as Codex spells it. Every id is lowered on its way in.
func lower(id sdk.ConversationID) sdk.ConversationID {
	return sdk.ConversationID(strings.ToLower(string(id)))
}

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not a Codex conversation id: give the whole UUID", id)
}

// born returns the time in a version 7 UUID, or zero for any other id.
func born(id sdk.ConversationID) time.Time {
	if !uuids.Valid(id) || id[14] != '7' {
		return time.Time{}
	}
	millis, _ := strconv.ParseInt(string(id[:8]+id[9:13]), 16, 64) // Valid has seen that these are hex digits.
	return time.UnixMilli(millis)
}

func rolloutID(name string) (sdk.ConversationID, bool) {
	const prefix = len("rollout-2006-01-02T15-04-05-")
	if len(name) < prefix || !strings.HasPrefix(name, "rollout-") || name[prefix-1] != '-' {
		return "", false
	}
	id, ok := uuids.FromName(name[prefix:], ".jsonl")
	return lower(id), ok
}

// rollouts maps each thread to its files. It has one, unless somebody made a copy.
type rollouts map[sdk.ConversationID][]string

// add lists a folder, and the numbered folders below it down to a depth.
func (r rollouts) add(folder string, depth int) error {
	names, err := record.Names(folder)
	slices.Sort(names)
	for _, name := range names {
		if id, ok := rolloutID(name); ok {
			r[id] = append(r[id], folder+"/"+name)
		} else if depth > 0 && strings.Trim(name, "0123456789") == "" {
			err = errors.Join(err, r.add(filepath.Join(folder, name), depth-1))
		}
	}
	return err
}

// allRollouts returns what it could list, with an error for what it could not.
func (s store) allRollouts() (rollouts, error) {
	const yearMonthDay = 3
	all := rollouts{}
	return all, errors.Join(all.add(s.path(sessions), yearMonthDay), all.add(s.path(archive), 0))
}

// finder finds live threads' rollouts, and lists no folder twice.
type finder struct {
	store
	found  rollouts
	listed map[string]error
}

func (s store) finder() finder { return finder{s, rollouts{}, map[string]error{}} }

// rollout returns a path, or nothing if the thread has had no prompt yet. It is
// filed under the thread's birthday, in a time zone that is not recorded.
func (f finder) rollout(id sdk.ConversationID) (string, error) {
	folders, depth := []string{f.path(sessions)}, 3
	if day := born(id).UTC(); !day.IsZero() {
		folders, depth = nil, 0
		for _, shift := range []int{0, -1, 1} {
			folders = append(folders, f.path(sessions, day.AddDate(0, 0, shift).Format("2006/01/02")))
		}
	}
	var err error
	for _, folder := range folders {
		if _, done := f.listed[folder]; !done {
			f.listed[folder] = f.found.add(folder, depth)
		}
		if paths := f.found[id]; len(paths) > 0 {
			return paths[0], nil
		}
		err = errors.Join(err, f.listed[folder])
	}
	return "", err
}

// sideFolders hold the small files that are named after a thread.
var sideFolders = []string{snapshots, capabilities, locks}

// sideID returns the thread whose file this is, in one of the sideFolders.
func sideID(folder, name string) (sdk.ConversationID, bool) {
	suffix := ""
	switch folder {
	case locks:
		suffix = ".lock"
	case snapshots:
		suffix = ".sh"
		if parts := strings.Split(name, "."); len(parts) == 3 && strings.Trim(parts[1], "0123456789") == "" {
			suffix = "." + parts[1] + ".sh"
		}
	}
	id, ok := uuids.FromName(name, suffix)
	return lower(id), ok
}

func (s store) sideFiles(folder string, ids ...sdk.ConversationID) ([]string, error) {
	names, err := record.Names(s.path(folder))
	var paths []string
	for _, name := range names {
		if id, ok := sideID(folder, name); ok && slices.Contains(ids, id) {
			paths = append(paths, s.path(folder, name))
		}
	}
	slices.Sort(paths)
	return paths, err
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
