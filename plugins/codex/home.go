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
		{Name: sqliteRoot, Templates: []string{
			"${CODEX_SQLITE_HOME}", "${CODEX_HOME}", "${HOME}/.codex",
		}, Erasable: true},
	}
	// People link these elsewhere, and the sandbox follows a link only into a root.
	for _, sub := range []string{sessions, archive, locks, snapshots, capabilities} {
		all = append(all, sdk.Root{
			Name: sdk.RootName(sub), Templates: []string{"${CODEX_HOME}/" + sub, "${HOME}/.codex/" + sub},
		})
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

// older reports whether one thread provably began before another.
func older(a, b sdk.ConversationID) bool { return !born(a).IsZero() && born(a).Before(born(b)) }

// rolloutIDs reads rollout-TIME-THREAD.jsonl. A rewind goes on in a new segment, rollout-TIME-THREAD_SEGMENT.jsonl,
// and the first segment has the thread's id. Codex may compress either.
func rolloutIDs(name string) (thread, segment sdk.ConversationID, ok bool) {
	const prefix = len("rollout-2006-01-02T15-04-05-")
	if len(name) < prefix || !strings.HasPrefix(name, "rollout-") || name[prefix-1] != '-' {
		return "", "", false
	}
	ids, ok := strings.CutSuffix(strings.TrimSuffix(name[prefix:], compressed), ".jsonl")
	first, second, rewound := strings.Cut(ids, "_")
	if !rewound {
		second = first
	}
	thread, segment = lower(sdk.ConversationID(first)), lower(sdk.ConversationID(second))
	return thread, segment, ok && uuids.Valid(thread) && uuids.Valid(segment)
}

func segmentOf(path string) sdk.ConversationID {
	_, segment, _ := rolloutIDs(filepath.Base(path))
	return segment
}

// rollouts maps each thread to its files, from its first segment to the one that it goes on in.
type rollouts map[sdk.ConversationID][]string

// live returns the file that a thread goes on in, or nothing.
func (r rollouts) live(id sdk.ConversationID) string {
	if len(r[id]) == 0 {
		return ""
	}
	return r[id][len(r[id])-1]
}

// file puts a path in its place. A segment's id begins with its time, which unlike the name's has no zone.
func (r rollouts) file(id sdk.ConversationID, path string) {
	rank := func(path string) string {
		if segment := segmentOf(path); segment != id {
			return string(segment)
		}
		return ""
	}
	if slices.Contains(r[id], path) {
		return
	}
	// Of two files of one segment, the one that was listed first counts.
	at, _ := slices.BinarySearchFunc(r[id], rank(path), func(other, own string) int {
		return cmp.Compare(rank(other), own)
	})
	r[id] = slices.Insert(r[id], at, path)
}

// add lists a folder, and the numbered folders below it down to a depth.
func (r rollouts) add(folder string, depth int) error {
	names, err := record.Names(folder)
	slices.Sort(names)
	for _, name := range names {
		if id, _, ok := rolloutIDs(name); ok {
			r.file(id, folder+"/"+name)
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

// rollout returns the file that a thread goes on in, or nothing if it has had no prompt yet.
func (f finder) rollout(id sdk.ConversationID) (string, error) {
	err := f.list(id)
	if path := f.found.live(id); path != "" {
		return path, nil
	}
	return "", err
}

// list looks where a thread's segments can be. Each is filed under the day
// on which it began, in a time zone that is not recorded.
func (f finder) list(id sdk.ConversationID) (err error) {
	const day, searchedByDay = 24 * time.Hour, 40 * 24 * time.Hour
	folders, depth := []string{f.path(sessions)}, 3
	birth := born(id).UTC()
	if time.Since(birth).Abs() < searchedByDay {
		folders, depth = nil, 0
		for t := birth.Add(-day); t.Before(birth.Add(2*day)) || t.Before(time.Now().Add(2*day)); t = t.Add(day) {
			folders = append(folders, f.path(sessions, t.Format("2006/01/02")))
		}
	}
	for _, folder := range folders {
		if _, done := f.listed[folder]; !done {
			f.listed[folder] = f.found.add(folder, depth)
		}
		err = errors.Join(err, f.listed[folder])
	}
	return err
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
