package claude

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// named returns the paths in a folder whose name is the id in any letter case,
// alone or before a suffix.
func named(folder string, id sdk.ConversationID) ([]string, error) {
	names, err := record.Names(folder)
	var paths []string
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		stem, _, _ = strings.Cut(stem, "-agent-")
		if uuids.Same(sdk.ConversationID(stem), id) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths, err
}

// belowKeys is like named, for a tree that has a subfolder for each folder key.
func belowKeys(tree string, id sdk.ConversationID) ([]string, error) {
	keys, err := record.Names(tree)
	var all []string
	for _, key := range keys {
		paths, keyErr := named(filepath.Join(tree, key), id)
		all, err = append(all, paths...), errors.Join(err, keyErr)
	}
	slices.Sort(all)
	return all, err
}

// hasSideTrace looks everywhere but in the projects. A place that cannot be read
// is an error only if nothing is found in the others.
func (c config) hasSideTrace(home sdk.Home, id sdk.ConversationID) (bool, error) {
	var found bool
	var failed error
	note := func(paths []string, err error) { found, failed = found || len(paths) > 0, errors.Join(failed, err) }
	for _, sub := range []string{fileHistory, sessionEnv, tasks, todos, debug} {
		note(named(c.path(sub), id))
	}
	for _, root := range tempRoots {
		if tree := home.Roots[root.Name]; tree != "" {
			note(belowKeys(tree, id))
		}
	}
	// A background job's folder has only the id's first eight digits, so its state decides.
	records := []string{c.path(jobs, strings.ToLower(string(id[:8])), "state.json")}
	names, err := record.Names(c.path(sessions))
	note(nil, err)
	for _, name := range names {
		if filepath.Ext(name) == ".json" {
			records = append(records, c.path(sessions, name))
		}
	}
	for _, path := range records {
		rec, _ := record.Read[struct{ SessionID sdk.ConversationID }](path) // One that cannot be read names nothing.
		found = found || uuids.Same(rec.SessionID, id)
	}
	if found {
		return true, nil
	}
	return false, failed
}
