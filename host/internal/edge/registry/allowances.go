package registry

import (
	"context"

	"mam.local/mam/config"
)

// Allowance returns the digest of the proposal that the user last allowed in a workspace, or nothing.
func (v View) Allowance(ctx context.Context, workspace string) (config.Digest, error) {
	found, err := column[config.Digest](ctx, v, "SELECT digest FROM allowances WHERE workspace = ?", workspace)
	if len(found) == 0 {
		return "", err
	}
	return found[0], err
}

// Allow records a workspace's allowance, in place of any earlier one.
func (r *Registry) Allow(ctx context.Context, workspace string, digest config.Digest) error {
	const save = "INSERT INTO allowances (workspace, digest) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = ?2"
	return r.exec(ctx, save, workspace, digest)
}

// Revoke removes a workspace's allowance, and reports whether it had one.
func (r *Registry) Revoke(ctx context.Context, workspace string) (had bool, err error) {
	err = r.Update(ctx, func(tx *Tx) error {
		result, err := tx.exec(ctx, "DELETE FROM allowances WHERE workspace = ?", workspace)
		if err != nil {
			return err
		}
		removed, err := result.RowsAffected()
		had = removed > 0
		return err
	})
	return had, err
}
