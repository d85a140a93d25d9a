package codex

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// startSlack allows for a process's start being known only to about a second.
const startSlack = 2 * time.Second

// Discover implements [sdk.Adapter]. It goes by the locks that the pane's process
// holds. Where there are none, as after its end or on the shared daemon, it goes by pointers.
func (Adapter) Discover(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	f, found := s.finder(), make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		if agent, ids := lockHolder(pane.Processes); len(ids) > 0 {
			found[i] = f.byLock(pane, agent, ids)
		} else {
			found[i] = s.byPointer(ctx, pane)
		}
	}
	return found, nil
}

// lockHolder finds the agent, which may have a wrapper above it and other instances below.
func lockHolder(processes []sdk.Process) (agent sdk.Process, ids []sdk.ConversationID) {
	lasting := helpers(processes)
	for i, p := range processes {
		for _, path := range p.OpenFiles {
			if id, ok := sideID(locks, filepath.Base(path)); ok && (i == 0 || slices.Contains(lasting, p.PID)) {
				ids = append(ids, id)
			}
		}
		if len(ids) > 0 {
			return p, ids
		}
	}
	return sdk.Process{}, nil
}

// byLock chooses among the threads of one process. It keeps its sub-agents' locks
// too, and after /new the old thread's for a while, so the one that it last
// opened or worked in is the one that it shows.
func (f finder) byLock(pane sdk.Pane, agent sdk.Process, ids []sdk.ConversationID) sdk.Discovery {
	nothing := sdk.Discovery{Origin: sdk.OriginUnknown}
	var current sdk.ConversationID
	var rollout string
	var latest time.Time
	var tied bool
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		path, err := f.rollout(id)
		if err != nil {
			return nothing
		}
		active := modified(f.path(locks, string(id)+".lock"))
		if path != "" {
			h, err := readHeader(path)
			if err != nil {
				return nothing
			}
			if h.subagent() {
				continue
			}
			switch t := lastTurn(path); {
			// /new is refused during a turn, so a lock that appears then is a sub-agent's, just ahead of its rollout.
			case t.Type == turnStarted && t.time.After(agent.Started), t.Type == "" && modified(path).After(active):
				active = time.Now()
			case t.time.After(active):
				active = t.time
			}
		}
		if current == "" || active.After(latest) {
			current, rollout, latest, tied = id, path, active, false
		} else if active.Equal(latest) {
			tied = true
		}
	}
	if current == "" || tied {
		return nothing
	}
	d := sdk.Discovery{ID: current, Stored: rollout != "", Origin: sdk.OriginUnknown}
	switch birth := born(current); {
	case slices.ContainsFunc(agent.Argv, func(arg string) bool { return strings.EqualFold(arg, string(current)) }),
		!birth.IsZero() && birth.Before(agent.Started.Add(-startSlack)):
		d.Origin = sdk.OriginElsewhere
	// A thread with no rollout cannot have been resumed.
	case rollout == "" && !birth.IsZero(), f.forkedIn(pane, current), openedBy(f.found[current], pane.Pointers):
		d.Origin = sdk.OriginHere
	}
	return d
}

// openedBy reports whether one of the pointers was a thread's first prompt.
func openedBy(segments, pointers []string) bool {
	if len(segments) == 0 || len(pointers) == 0 {
		return false
	}
	first := firstPrompt(segments[0])
	return slices.ContainsFunc(pointers, func(pointer string) bool {
		return pointer != "" && strings.HasPrefix(first, pointer)
	})
}

// byPointer names the one thread that received the newest pointer to have arrived.
func (s store) byPointer(ctx context.Context, pane sdk.Pane) sdk.Discovery {
	// A pointer is recent, and a folder may have thousands of old threads.
	const searched = 64
	d := sdk.Discovery{Origin: sdk.OriginUnknown}
	if len(pane.Pointers) == 0 {
		return d
	}
	rows, files, err := s.threadsOf(ctx, pane.Folder)
	if err != nil {
		return d
	}
	receivers := make([][]row, len(pane.Pointers))
	for _, r := range rows[:min(len(rows), searched)] {
		// What cannot be read proves nothing.
		_ = readPrompts(r.rollout, func(prompt string) bool {
			for i, pointer := range pane.Pointers {
				if pointer != "" && strings.HasPrefix(prompt, pointer) && !slices.Contains(receivers[i], r) {
					receivers[i] = append(receivers[i], r)
				}
			}
			return ctx.Err() == nil
		})
	}
	i := slices.IndexFunc(receivers, func(rows []row) bool { return len(rows) > 0 })
	// A fork copies its original's prompts, and the pane may have left the receiver since.
	if i < 0 || len(receivers[i]) > 1 || ctx.Err() != nil {
		return d
	}
	r := receivers[i][0]
	if !slices.Contains(pane.Earlier, r.ID) || r.ID == lower(pane.Conversation) {
		d.ID, d.Stored = r.ID, true
		h, err := readHeader(r.rollout)
		// A fork that has a base holds only the prompts that were sent in it.
		original := h.ForkedFrom == "" || h.Base.Segment != ""
		if err == nil && original && openedBy(files[r.ID], pane.Pointers) {
			d.Origin = sdk.OriginHere
		}
	}
	return d
}
