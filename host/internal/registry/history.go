package registry

import (
	"context"
	"errors"

	"mam.local/mam/host/internal/job"
)

// AddEndedJob stores a job that ended elsewhere, under its own id and with its log. Nobody is told of it.
func (tx *Tx) AddEndedJob(ctx context.Context, c job.Change, prompt []byte) error {
	if _, err := tx.exec(ctx, "INSERT INTO jobs (id, workspace, active, body) VALUES (?, ?, 0, '')", c.ID, c.Workspace); err != nil {
		return err
	}
	c.Notices = nil
	return errors.Join(tx.saveJob(ctx, c), tx.SaveText(ctx, c.ID, Prompt, prompt))
}
