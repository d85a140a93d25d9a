package agy

import (
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

// opened returns the conversations whose entry of one kind a process has open.
func (s store) opened(p sdk.Process, k kind) []sdk.ConversationID {
	var ids []sdk.ConversationID
	for _, path := range p.OpenFiles {
		if id, ok := s.idOf(k, path); ok && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// native tells agy itself from a script that wraps it.
func native(p sdk.Process) bool { return len(p.Argv) > 0 && filepath.Base(p.Argv[0]) == executable }

// paneLocks returns the locks of a pane's own agy, and not of one that it has started.
func (s store) paneLocks(pane sdk.Pane) []sdk.ConversationID {
	for _, p := range pane.Processes {
		if locks := s.opened(p, lockFile); len(locks) > 0 || native(p) {
			return locks
		}
	}
	return nil
}

// helpers are all the descendants but the model's shell commands and theirs.
func helpers(processes []sdk.Process) []int {
	return holder.Helpers(processes, func(p, parent sdk.Process) bool {
		return native(parent) && slices.Contains(p.Argv, "-c")
	})
}
