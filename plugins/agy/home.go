package agy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

const homeRoot sdk.RootName = "home"

// The folders whose entries are named for a conversation.
const (
	annotations   = "annotations"
	brain         = "brain"
	conversations = "conversations"
	implicit      = "implicit"
	presence      = "presence"
)

// A kind is one of the entries that a conversation may have: folder/<id>suffix.
type kind struct{ folder, suffix, what string }

var (
	lockFile    = kind{presence, ".lock", "lock"}
	brainFolder = kind{brain, "", "transcripts and artifacts"}
	legacyFile  = kind{conversations, ".pb", "conversation, in the old format"}
	database    = kind{conversations, ".db", "conversation"}
	databaseLog = kind{conversations, ".db-wal", "database log"}
	logIndex    = kind{conversations, ".db-shm", "database log's index"}
)

// kinds are in the order of a purge. The database says whose the rest is, and
// cannot be read without its log, so only the log outlasts it.
var kinds = []kind{
	lockFile, {annotations, ".pbtxt", "title"}, {implicit, ".pb", "implicit context"},
	brainFolder, legacyFile, database, logIndex, databaseLog,
}

// store is the path of agy's home.
type store string

func storeOf(home sdk.Home) (store, error) {
	if home.Roots[homeRoot] == "" {
		return "", errors.New("cannot find agy's home: set HOME")
	}
	return store(home.Roots[homeRoot]), nil
}

// storeFor is storeOf for a call that is about one conversation.
func storeFor(home sdk.Home, id sdk.ConversationID) (store, error) {
	if !uuids.Valid(id) {
		return "", fmt.Errorf("%q is not an agy conversation id: give the whole UUID", id)
	}
	return storeOf(home)
}

func (s store) path(elems ...string) string {
	return filepath.Join(append([]string{string(s)}, elems...)...)
}

// file is where agy itself would put an entry.
func (s store) file(k kind, id sdk.ConversationID) string {
	return s.path(k.folder, string(id)+k.suffix)
}

// idOf returns the conversation that an absolute path is this kind of entry of.
func (s store) idOf(k kind, path string) (sdk.ConversationID, bool) {
	id, ok := uuids.FromName(filepath.Base(path), k.suffix)
	return lower(id), ok && filepath.Dir(path) == s.path(k.folder)
}

func lower(id sdk.ConversationID) sdk.ConversationID {
	return sdk.ConversationID(strings.ToLower(string(id)))
}

// index is one listing of a home, which finds an id in any letter case.
type index struct {
	store
	names map[string][]string
	// unlisted holds the folders that could not be read.
	unlisted map[string]error
}

func (s store) index() (index, error) {
	x := index{store: s, names: map[string][]string{}, unlisted: map[string]error{}}
	for _, folder := range []string{annotations, brain, conversations, implicit, presence} {
		var err error
		x.names[folder], err = record.Names(s.path(folder))
		if err != nil {
			x.unlisted[folder] = err
		}
	}
	return x, x.unlisted[conversations]
}

// entry is something of a conversation's, by its path below the home.
type entry struct {
	kind
	path string
}

// entries returns those of the given kinds, in that order.
func (x index) entries(id sdk.ConversationID, of ...kind) []entry {
	var found []entry
	for _, k := range of {
		from, want := len(found), string(id)+k.suffix
		for _, name := range x.names[k.folder] {
			if len(name) == len(want) && strings.EqualFold(name, want) {
				found = append(found, entry{k, filepath.Join(k.folder, name)})
			}
		}
		slices.SortFunc(found[from:], func(a, b entry) int { return strings.Compare(b.path, a.path) })
	}
	return found
}

// resumable needs the brain folder too: agy hangs on a conversation that has lost it.
func (x index) resumable(id sdk.ConversationID, m metadata) bool {
	return (m.found || len(x.entries(id, legacyFile)) > 0) &&
		(len(x.entries(id, brainFolder)) > 0 || x.unlisted[brain] != nil)
}
