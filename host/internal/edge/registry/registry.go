// Package registry owns the one SQLite database in which a user's sessions and
// jobs are recorded, and the bells that tell other processes of a change.
package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the driver

	"mam.local/mam/host/internal/ground/proc"
)

// ErrNotFound is wrapped by the error for a session or a job that is not registered.
var ErrNotFound = errors.New("not found")

// Registry is an open registry. It is safe for concurrent use.
type Registry struct {
	View
	Surroundings
	db  *sql.DB
	dir string
	// found is the format in which this process found it, and zero if it was new.
	found int
}

// Surroundings are how a registry's users tell the time, and hear of each other's changes.
type Surroundings struct {
	Now func() proc.Instant
	Bells
}

// machine returns the surroundings that all processes of this machine share.
func machine(dir string) Surroundings { return Surroundings{proc.Now, fifos{dir}} }

// View reads the registry, alone or inside a transaction.
type View struct {
	q    querier
	path string
}

// Tx is a transaction that holds the write lock from its start, so what it has read stays true.
type Tx struct {
	View
	now   func() proc.Instant
	rings map[Bell]bool
	// writing is set once the transaction has shown the guards of migration 8 that it has checked the format.
	writing bool
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens the registry in a state folder, and creates or migrates it if need be.
func Open(ctx context.Context, dir string) (*Registry, error) { return OpenIn(ctx, dir, machine(dir)) }

// OpenIn is [Open] with another clock and other bells than the machine's.
func OpenIn(ctx context.Context, dir string, around Surroundings) (*Registry, error) {
	return openLocking(ctx, dir, around, "")
}

// OpenAlone is for a disk with no room for the index that sharing the registry takes. Others wait until it is closed.
func OpenAlone(ctx context.Context, dir string) (*Registry, error) {
	return openLocking(ctx, dir, machine(dir), "&_locking_mode=EXCLUSIVE")
}

func openLocking(ctx context.Context, dir string, around Surroundings, locking string) (*Registry, error) {
	path := filepath.Join(dir, "registry.db")
	if err := createPrivate(path); err != nil {
		return nil, &Fault{fmt.Errorf("open the registry: %w", err), "MAM_HOME moves it to a folder that you can write"}
	}
	const options = "_txlock=immediate&_busy_timeout=15000&_sync=FULL&_foreign_keys=on&_secure_delete=on"
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options + locking}
	db, err := sql.Open("sqlite3", dsn.String())
	if err != nil {
		return nil, err
	}
	// Writers in one process then queue here, and not in SQLite's sleeping busy handler.
	db.SetMaxOpenConns(1)
	r := &Registry{View: View{db, path}, Surroundings: around, db: db, dir: dir}
	// On macOS a plain fsync stops at the drive's cache. Elsewhere this changes nothing.
	_, err = r.run(ctx, "PRAGMA fullfsync = ON")
	if err == nil {
		err = r.migrate(ctx)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return r, nil
}

// createPrivate sets the mode, which SQLite then gives to its other files too.
// It never opens a file that exists: closing one would drop this process's locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// Close closes the registry.
func (r *Registry) Close() error { return r.db.Close() }

// Dir is the state folder.
func (r *Registry) Dir() string { return r.dir }

// Path is the database's file.
func (r *Registry) Path() string { return r.path }

// Update runs change in one transaction, which is on disk when it returns nil.
// Inside it, read through the Tx and do no other I/O: every other writer waits.
// It fails with [ErrSuperseded] once a newer mam has migrated the registry.
func (r *Registry) Update(ctx context.Context, change func(*Tx) error) error {
	done := r.unblock()
	// A cancelled context would roll the transaction back under its owner's feet.
	tx, err := r.db.BeginTx(context.WithoutCancel(ctx), nil)
	done()
	if err != nil {
		return r.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	t := &Tx{View: View{tx, r.path}, now: r.Now, rings: map[Bell]bool{}}
	if err := t.CheckFormat(ctx); err != nil {
		return err
	}
	if err := change(t); err != nil {
		return err
	}
	if t.writing {
		if _, err := t.run(ctx, "DELETE FROM writing"); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return r.explain(err)
	}
	for bell := range t.rings {
		r.Ring(bell)
	}
	return nil
}

// exec changes rows.
func (tx *Tx) exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if !tx.writing {
		if _, err := tx.run(ctx, "INSERT INTO writing VALUES (1)"); err != nil {
			return nil, err
		}
		tx.writing = true
	}
	return tx.run(ctx, query, args...)
}

// exec is [Tx.exec] in a transaction of its own.
func (r *Registry) exec(ctx context.Context, query string, args ...any) error {
	return r.Update(ctx, func(tx *Tx) error {
		_, err := tx.exec(ctx, query, args...)
		return err
	})
}

// run runs a statement that the guards do not concern, such as a pragma.
func (v View) run(ctx context.Context, query string, args ...any) (sql.Result, error) {
	defer v.unblock()()
	result, err := v.q.ExecContext(context.WithoutCancel(ctx), query, args...)
	return result, v.explain(err)
}

// each calls scan for every row. The context is not passed on: a query is bounded
// by the busy timeout, and the driver would start a goroutine per row to watch it.
func (v View) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	defer v.unblock()()
	rows, err := v.q.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return v.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return v.explain(err)
		}
	}
	return v.explain(rows.Err())
}

// column returns the one column of every row.
func column[T any](ctx context.Context, v View, query string, args ...any) ([]T, error) {
	var values []T
	err := v.each(ctx, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	}, query, args...)
	return values, err
}

// bodies decodes the one JSON column of every row.
func bodies[T any](ctx context.Context, v View, query string, args ...any) ([]T, error) {
	raw, err := column[[]byte](ctx, v, query, args...)
	values := make([]T, len(raw))
	for i := 0; err == nil && i < len(raw); i++ {
		err = v.explain(json.Unmarshal(raw[i], &values[i]))
	}
	return values, err
}

func encode[T any](value T) (string, error) {
	body, err := json.Marshal(value)
	return string(body), err
}

// only returns the one row that a look-up found, or an error that wraps ErrNotFound.
func only[T any](rows []T, err error, what, hint string) (T, error) {
	var none T
	switch {
	case err != nil:
		return none, err
	case len(rows) == 0:
		return none, fmt.Errorf("%s was %w: %s", what, ErrNotFound, hint)
	}
	return rows[0], nil
}
