package codex

import (
	"maps"
	"slices"
	"time"

	"mam.local/mam/sdk"
)

// forks returns the other threads that hold a family's messages. Most read them
// from its rollouts, and then Codex refuses to delete it. Older ones have a copy.
func (f family) forks() []sdk.Copy {
	segments := f.segments()
	if len(segments) == 0 {
		return nil
	}
	var copies []sdk.Copy
	for _, id := range slices.Sorted(maps.Keys(f.files)) {
		if older(id, f.ids[0]) || slices.Contains(f.ids, id) {
			continue
		}
		fork := sdk.Copy{ID: id}
		for _, path := range f.files[id] {
			h, _ := readHeader(path) // If one that cannot be read depends on the family, Codex still refuses.
			depends := slices.Contains(segments, lower(h.Base.Segment))
			if depends || slices.Contains(f.ids, lower(h.ForkedFrom)) {
				fork.Path, fork.Dependent = path, fork.Dependent || depends
			}
		}
		if fork.Path != "" {
			copies = append(copies, fork)
		}
	}
	return copies
}

// forkedIn reports whether a thread was forked in a pane: from one that the
// pane has held, and in the instant in which the pane's process locked it.
func (f finder) forkedIn(pane sdk.Pane, id sdk.ConversationID) bool {
	if len(f.found[id]) == 0 {
		return false
	}
	h, _ := readHeader(f.found[id][0]) // What cannot be read proves nothing.
	original := lower(h.ForkedFrom)
	held := original != "" && (original == lower(pane.Conversation) || slices.Contains(pane.Earlier, original))
	return held && modified(f.path(locks, string(id)+".lock")).Sub(born(id)).Abs() < time.Second
}

// segments returns the ids under which Codex files a family's messages.
func (f family) segments() []sdk.ConversationID {
	var ids []sdk.ConversationID
	for _, id := range f.ids {
		for _, path := range f.files[id] {
			ids = append(ids, segmentOf(path))
		}
	}
	return ids
}
