package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
)

// Text names one of a job's long texts.
type Text string

// A job's texts. Screen and LastReply are from its latest stall or its abnormal ending.
const (
	Prompt    Text = "prompt"
	Result    Text = "result"
	Screen    Text = "screen"
	LastReply Text = "last_reply"
	// Validation is the end of what the job's check printed, and Reply the last answer to its agent.
	Validation Text = "validation"
	Reply      Text = "reply"
	outcome    Text = "outcome"
)

// Text returns one of a job's texts, or nothing if it has none.
func (v View) Text(ctx context.Context, id job.ID, kind Text) ([]byte, error) {
	found, err := column[[]byte](ctx, v, "SELECT body FROM texts WHERE job = ? AND kind = ?", id, kind)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// SaveText stores a text in place of the last of its kind. An empty one changes nothing.
func (tx *Tx) SaveText(ctx context.Context, id job.ID, kind Text, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	_, err := tx.exec(ctx, "INSERT OR REPLACE INTO texts (job, kind, body) VALUES (?, ?, ?)", id, kind, body)
	return err
}
