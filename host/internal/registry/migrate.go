package registry

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"mam.local/mam/host/internal/proc"
)

// A migration that has been released is never edited: the next change is a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (r *Registry) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if version, err := r.version(ctx, len(files)); err != nil || version == len(files) {
		return err
	}
	// SQLite skips its busy handler when two processes change the journal mode at once.
	proc.Poll(ctx, 5*time.Second, func() bool {
		_, err = r.exec(ctx, "PRAGMA journal_mode = WAL")
		return err == nil
	})
	if err != nil {
		return err
	}
	return r.Update(ctx, func(tx *Tx) error {
		version, err := tx.version(ctx, len(files))
		for ; err == nil && version < len(files); version++ {
			var script []byte
			if script, err = migrations.ReadFile(files[version]); err == nil {
				_, err = tx.exec(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+1))
			}
		}
		return err
	})
}

func (v View) version(ctx context.Context, known int) (int, error) {
	rows, err := column[int](ctx, v, "PRAGMA user_version")
	if err != nil {
		return 0, err
	}
	if rows[0] > known {
		return 0, &Fault{fmt.Errorf("registry %s has format %d, and this mam knows up to %d", v.path, rows[0], known), "upgrade mam; the registry was left as it is"}
	}
	return rows[0], nil
}

// Check runs SQLite's integrity check.
func (r *Registry) Check(ctx context.Context) error {
	findings, err := column[string](ctx, r.View, "PRAGMA integrity_check(1)")
	if err == nil && findings[0] != "ok" {
		return &Fault{fmt.Errorf("registry %s: %s", r.path, findings[0]), damaged}
	}
	return err
}
