package registry

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// A migration that has been released is never edited: the next change is a new file. A release that
// adds a field to a row's JSON needs one too, even an empty one, or an older process would drop the field.
//
//go:embed migrations/*.sql
var migrations embed.FS

var scripts, _ = fs.Glob(migrations, "migrations/*.sql") // the pattern is well formed

// Format is the number of the format that this mam reads and writes.
func Format() int { return len(scripts) }

// ErrSuperseded says that a newer mam has migrated the registry. It never passes, so whoever meets it should leave.
var ErrSuperseded = errors.New("a newer mam has written it")

func (r *Registry) migrate(ctx context.Context) error {
	found, err := r.format(ctx)
	r.found = found
	if err != nil || found == Format() {
		return err
	}
	// SQLite skips its busy handler when two processes change the journal mode at once.
	proc.Poll(ctx, 5*time.Second, func() bool {
		_, err = r.run(ctx, "PRAGMA journal_mode = WAL")
		return err == nil
	})
	if err != nil {
		return err
	}
	return r.Update(ctx, func(tx *Tx) error {
		format, err := tx.format(ctx)
		for ; err == nil && format < Format(); format++ {
			err = tx.apply(ctx, format+1)
		}
		if err != nil {
			return err
		}
		return tx.raiseNeeds(ctx)
	})
}

func (tx *Tx) apply(ctx context.Context, format int) error {
	script, err := migrations.ReadFile(scripts[format-1])
	if err != nil {
		return err
	}
	_, err = tx.run(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, format))
	return err
}

// Migrated reports whether Open found an older format. A supervisor of that format can write no more.
func (r *Registry) Migrated() bool { return r.found > 0 && r.Fresh() }

// Fresh reports whether Open has made or migrated the registry, which is the time to say what is said only once.
func (r *Registry) Fresh() bool { return r.found < Format() }

// CheckFormat fails with [ErrSuperseded] if the registry has been migrated past this mam.
func (v View) CheckFormat(ctx context.Context) error {
	_, err := v.format(ctx)
	return err
}

func (v View) format(ctx context.Context) (int, error) {
	rows, err := column[int](ctx, v, "PRAGMA user_version")
	if err != nil {
		return 0, err
	}
	if rows[0] > Format() {
		return 0, &Fault{
			fmt.Errorf("registry %s: %w in format %d, and this one knows up to %d",
				v.path, ErrSuperseded, rows[0], Format()),
			"upgrade mam if you have not, and run the command again; the registry was left as it is",
		}
	}
	return rows[0], nil
}
