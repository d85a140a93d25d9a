package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
)

// Backlog returns a workspace's run and integration branches, which are zero before the first run.
func (v View) Backlog(ctx context.Context, workspace string) (task.Backlog, error) {
	found, err := bodies[task.Backlog](ctx, v, "SELECT body FROM backlogs WHERE workspace = ?", workspace)
	if len(found) == 0 {
		return task.Backlog{}, err
	}
	return found[0], err
}

// SaveBacklog stores a backlog that was read in this transaction.
func (tx *Tx) SaveBacklog(ctx context.Context, workspace string, b task.Backlog) error {
	body, err := encode(b)
	if err != nil {
		return err
	}
	tx.rings[News] = true
	const save = "INSERT INTO backlogs (workspace, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2"
	if _, err := tx.exec(ctx, save, workspace, body); err != nil {
		return err
	}
	return tx.keepNeedsOfBacklog(ctx, need.OfRun(workspace, b.Run), "")
}

// CheckoutNumber returns a number, from one, that belongs to a path and to no other.
func (r *Registry) CheckoutNumber(ctx context.Context, path string) (int, error) {
	const find = "SELECT n FROM checkouts WHERE path = ?"
	found, err := column[int](ctx, r.View, find, path)
	if err == nil && len(found) == 0 {
		if err := r.exec(ctx, "INSERT OR IGNORE INTO checkouts (path) VALUES (?)", path); err != nil {
			return 0, err
		}
		found, err = column[int](ctx, r.View, find, path)
	}
	return only(found, err, "the checkout's number", damaged)
}
