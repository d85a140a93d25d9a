package basic

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// Discover implements [sdk.Adapter]. The proofs are, in order: the agent's record of its process, the transcript that
// holds mam's last line, and the id that the pane was last known to hold.
func (a Agent) Discover(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	found := make([]sdk.Discovery, len(panes))
	var s *shelf
	if a.Records != nil {
		s = a.Records.open(home)
	}
	for i, pane := range panes {
		found[i].Origin = sdk.OriginUnknown
		if !a.wellFormed(pane.Conversation) {
			pane.Conversation = ""
		}
		if s == nil {
			found[i].ID, found[i].Stored = pane.Conversation, pane.Conversation != "" && len(pane.Pointers) > 0
			continue
		}
		id := s.heldIn(home, pane)
		if id == "" {
			id = s.addressed(pane)
		}
		if a.wellFormed(id) {
			found[i] = s.discovery(pane, id)
		}
	}
	return found, nil
}

// heldIn goes by the topmost process that has a record, since another agent may run below it.
func (s *shelf) heldIn(home sdk.Home, pane sdk.Pane) sdk.ConversationID {
	for _, p := range pane.Processes {
		switch ids, err := s.heldBy(home, p); {
		case err != nil, len(ids) > 1:
			return ""
		case len(ids) == 1:
			return ids[0]
		}
	}
	return ""
}

func (r *Records) heldBy(home sdk.Home, p sdk.Process) (ids []sdk.ConversationID, err error) {
	if r.Holds == nil {
		return nil, nil
	}
	claims, err := r.Holds(home, p)
	for _, claim := range claims {
		if !claim.Stale(p) {
			ids = append(ids, claim.Conversation)
		}
	}
	return ids, err
}

// addressed returns the conversation that mam's last line went to, or else the known one.
func (s *shelf) addressed(pane sdk.Pane) sdk.ConversationID {
	if len(pane.Pointers) == 0 || pane.Pointers[0] == "" {
		return pane.Conversation
	}
	has := func(t transcript) bool { return !t.Subagent && s.received(t.entry, pane.Pointers[0]) }
	if pane.Conversation != "" && slices.ContainsFunc(s.transcripts(pane.Conversation), has) {
		return pane.Conversation
	}
	var ids []sdk.ConversationID
	for _, e := range s.latest(pane) {
		if t := s.begin(e); has(t) && !slices.Contains(ids, t.id) {
			ids = append(ids, t.id)
		}
	}
	if len(ids) != 1 {
		return pane.Conversation
	}
	return ids[0]
}

// latest returns the transcripts that are worth searching: the last to be written while the agent ran.
func (s *shelf) latest(pane sdk.Pane) []entry {
	const most = 64
	var since time.Time
	if len(pane.Processes) > 0 {
		since = pane.Processes[0].Started.Add(-2 * time.Second)
	}
	written := map[entry]time.Time{}
	entries := slices.DeleteFunc(s.glob(s.Transcripts, ""), func(e entry) bool {
		info, err := os.Stat(filepath.Join(s.root, e.path))
		if err == nil {
			written[e] = info.ModTime()
		}
		return err != nil || written[e].Before(since)
	})
	slices.SortFunc(entries, func(a, b entry) int { return written[b].Compare(written[a]) })
	return entries[:min(most, len(entries))]
}

// discovery takes a conversation to have begun in the pane only if it opens with a line that mam typed there,
// and is no fork of another of the pane's.
func (s *shelf) discovery(pane sdk.Pane, id sdk.ConversationID) sdk.Discovery {
	t, stored := s.stored(id)
	switch {
	case !stored && s.doubt() != nil:
		return sdk.Discovery{Origin: sdk.OriginUnknown}
	case !stored:
		return sdk.Discovery{ID: id, Origin: sdk.OriginUnknown}
	}
	opens := func(pointer string) bool { return pointer != "" && strings.HasPrefix(t.first.Prompt, pointer) }
	forked := func(other sdk.ConversationID) bool {
		if other == "" || s.same(other, id) {
			return false
		}
		return slices.ContainsFunc(s.transcripts(other), func(o transcript) bool {
			return o.first.Prompt == t.first.Prompt
		})
	}
	found := sdk.Discovery{ID: t.id, Origin: sdk.OriginUnknown, Stored: true}
	if slices.ContainsFunc(pane.Pointers, opens) && !forked(pane.Conversation) &&
		!slices.ContainsFunc(pane.Earlier, forked) {
		found.Origin = sdk.OriginHere
	}
	return found
}
