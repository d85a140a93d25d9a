package registry

import (
	"context"
	"errors"
	"time"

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

// JobsSince lists a workspace's jobs that are active, or ended no earlier than the second of a time.
func (v View) JobsSince(ctx context.Context, workspace string, since time.Time) ([]job.Job, error) {
	return bodies[job.Job](ctx, v, "SELECT body FROM jobs WHERE workspace = ? AND (active OR body ->> 'ended' >= ?) ORDER BY n",
		workspace, since.UTC().Format("2006-01-02T15:04:05"))
}
