package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Reset is the spec of a reset that has not finished. What the session is
// started from stays in its own row, which a reset never removes.
type Reset struct {
	Keep   bool           `json:"keep"`
	Plugin string         `json:"plugin"`
	Server session.Server `json:"server"`
	// Conversations are those that the session leaves behind. No other is erased.
	Conversations []session.Conversation `json:"conversations"`
	// Late are those of them that were first seen during the reset.
	Late []sdk.ConversationID `json:"late,omitempty"`
}

// Reset returns a session's unfinished reset, and whether it has one.
func (v View) Reset(ctx context.Context, id session.ID) (Reset, bool, error) {
	found, err := bodies[Reset](ctx, v, "SELECT body FROM resets WHERE session = ?", id)
	if len(found) == 0 || err != nil {
		return Reset{}, false, err
	}
	return found[0], true, nil
}

// SaveReset records a session's reset.
func (tx *Tx) SaveReset(ctx context.Context, id session.ID, spec Reset) error {
	body, err := encode(spec)
	if err == nil {
		_, err = tx.exec(ctx, "INSERT OR REPLACE INTO resets (session, body) VALUES (?, ?)", id, body)
	}
	return err
}

// LapseReset forgets the unfinished reset, if any, of a session that is being used again.
func (tx *Tx) LapseReset(ctx context.Context, id session.ID) error {
	_, err := tx.exec(ctx, "DELETE FROM resets WHERE session = ?", id)
	return err
}
