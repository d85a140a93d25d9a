package agy

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// Discover implements [sdk.Adapter]. The lock follows /clear, /fork and /resume.
// A pane with none, or one that has ended, is found by its newest pointer.
func (Adapter) Discover(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	found := make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		found[i].Origin = sdk.OriginUnknown
		ids := s.paneLocks(pane)
		if len(ids) == 0 && len(pane.Pointers) > 0 {
			ids, err = s.receivers(pane)
			if err != nil {
				return nil, err
			}
			if len(ids) == 1 && slices.Contains(pane.Earlier, ids[0]) && ids[0] != pane.Conversation {
				continue
			}
		}
		// Two locks are a switch half made, and two receivers a conversation and its fork.
		if len(ids) == 1 {
			found[i] = sdk.Discovery{ID: ids[0], Origin: s.origin(ids[0], pane), Stored: s.has(database, ids[0]) ||
				s.has(legacyFile, ids[0])}
		}
	}
	return found, nil
}

// has takes what it cannot see to be there.
func (s store) has(k kind, id sdk.ConversationID) bool {
	_, err := os.Stat(s.file(k, id))
	return !record.Absent(err)
}

// since is a time before anything that the pane's process has written, or zero if there is none.
func since(pane sdk.Pane) time.Time {
	if len(pane.Processes) == 0 {
		return time.Time{}
	}
	// Both a start time and a transcript's are good to about a second.
	return pane.Processes[0].Started.Add(-2 * time.Second)
}

// origin goes by the first message. That it is recent proves nothing, since
// /resume can open a conversation that another pane has just begun.
func (s store) origin(id sdk.ConversationID, pane sdk.Pane) sdk.Origin {
	switch first := s.firstPrompt(id); {
	case !first.CreatedAt.IsZero() && first.CreatedAt.Before(since(pane)):
		return sdk.OriginElsewhere
	case first.startsWith(pane.Pointers...):
		return sdk.OriginHere
	default:
		return sdk.OriginUnknown
	}
}

// receivers returns the conversations in which the user sent the pane's newest pointer.
func (s store) receivers(pane sdk.Pane) ([]sdk.ConversationID, error) {
	ids, err := s.recent(since(pane))
	if err != nil {
		return nil, err
	}
	var found []sdk.ConversationID
	pointer := []byte(pane.Pointers[0])
	for _, id := range ids {
		received := false
		decode := steps(func(s step) bool { received = s.startsWith(pane.Pointers[0]); return !received })
		err := record.Backward(s.transcript(id), tail, func(line []byte) bool {
			return !bytes.Contains(line, pointer) || decode(line)
		})
		if err != nil && !record.Absent(err) && !errors.Is(err, record.ErrTooLong) {
			return nil, err
		}
		if received {
			found = append(found, id)
		}
	}
	return found, nil
}

// recent returns the conversations that were written to last. Age only bounds the search.
func (s store) recent(after time.Time) ([]sdk.ConversationID, error) {
	const most = 200
	names, err := record.Names(s.path(brain))
	var ids []sdk.ConversationID
	written := map[sdk.ConversationID]time.Time{}
	for _, name := range names {
		id := sdk.ConversationID(name)
		if !uuids.Valid(id) {
			continue
		}
		if info, err := os.Stat(s.transcript(id)); err == nil && info.ModTime().After(after) {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b sdk.ConversationID) int { return written[b].Compare(written[a]) })
	return ids[:min(most, len(ids))], err
}
