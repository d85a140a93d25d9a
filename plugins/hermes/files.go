package hermes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// sharedNames serve every conversation of a profile. The logs and the history keep prompts word for word.
var sharedNames = []string{
	database, database + "-wal", ".hermes_history", "interrupt_debug.log", "logs", "pastes", "memories",
	"checkpoints", "backups",
	"state-snapshots", "cache", "terminal-sessions", "runtime/active_sessions.json", "sessions/saved",
	"sessions/sessions.json",
}

// files are what conversations have outside the database.
type files struct {
	steps   []sdk.Step
	residue []sdk.Residue
	// behindLink is set when some were seen, but through a linked folder.
	behindLink bool
	// failed is why a folder that is no link could not be searched.
	failed error
}

func (p profile) files(ids []sdk.ConversationID, delegations []string) files {
	var f files
	named := func(name string) bool {
		return slices.Contains(ids, sdk.ConversationID(name)) && wellFormed(sdk.ConversationID(name))
	}
	f.search(p, "sessions", "transcript or request dump", func(name string) bool {
		if rest, ok := strings.CutPrefix(name, "request_dump_"); ok {
			return strings.HasSuffix(rest, ".json") && slices.ContainsFunc(ids, func(id sdk.ConversationID) bool {
				return strings.HasPrefix(rest, string(id)+"_") && wellFormed(id)
			})
		}
		ext := filepath.Ext(name)
		return (ext == ".json" || ext == ".jsonl") &&
			named(strings.TrimPrefix(strings.TrimSuffix(name, ext), "session_"))
	})
	f.search(p, "hook_outputs", "hook output", named)
	if len(delegations) > 0 {
		f.search(p, "cache/delegation/live", "sub-agent's log", func(name string) bool {
			return slices.Contains(delegations, name)
		})
	}
	return f
}

func (f *files) search(p profile, folder, what string, belongs func(name string) bool) {
	link := p.linkOnWayTo(folder)
	names, err := record.Names(p.path(folder))
	switch {
	case err != nil && link != "":
		f.residue = append(f.residue, sdk.Residue{
			Path: p.path(folder), Reason: "it cannot be searched through the link " + link,
		})
	case err != nil:
		f.failed = errors.Join(f.failed, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !belongs(name) })
	slices.Sort(names)
	for _, name := range names {
		if link != "" {
			f.behindLink = true
			f.residue = append(f.residue, sdk.Residue{
				Path: p.path(folder, name), Reason: "it lies behind the link " + link,
			})
		} else {
			f.steps = append(f.steps, sdk.Step{Root: homeRoot, Path: filepath.Join(p.folder, folder, name), What: what})
		}
	}
}

// linkOnWayTo returns the first link between the root and a path of the profile, or nothing.
func (p profile) linkOnWayTo(name string) string {
	path := p.root
	for _, part := range strings.Split(filepath.Join(p.folder, name), "/") {
		path = filepath.Join(path, part)
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return path
		}
	}
	return ""
}

func (p profile) shared() []string {
	var paths []string
	for _, name := range sharedNames {
		if _, err := os.Lstat(p.path(name)); err == nil {
			paths = append(paths, p.path(name))
		}
	}
	return paths
}
