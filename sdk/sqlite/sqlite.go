// Package sqlite reads another program's SQLite database from inside the
// sandbox, where nothing can be written, and never returns a stale answer. It needs cgo.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	_ "github.com/mattn/go-sqlite3" // the driver

	"mam.local/mam/sdk/record"
)

// Read calls read with one consistent view of a database. It may call it again,
// so read must reset what it gathers. If there is no database, the error
// satisfies [record.Absent]; any other error means that the answer is unknown.
func Read(ctx context.Context, path string, read func(*sql.Tx) error) error {
	var err error
	// The owner may open or close the database at any moment, which changes the way to read it.
	for range 3 {
		var before state
		before, err = inspect(path)
		if err != nil {
			return err
		}
		way := unlogged
		if before.logged {
			way = usual
		}
		err = query(ctx, path, way, read)
		if way == usual && err == nil {
			return nil
		}
		// The driver's error codes exist only with cgo, and this package must type-check without.
		if way == usual && !before.indexed && strings.Contains(err.Error(), "unable to open database file") {
			err = query(ctx, path, unindexed, read)
		}
		if after, _ := inspect(path); after == before {
			break
		}
		err = errors.New("it keeps changing")
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// opening is a way to open a database, as further parameters. Only the usual one takes
// locks, so the answer of another holds only if the files have not changed meanwhile.
type opening string

const (
	usual opening = ""
	// unlogged is for a database that was closed cleanly. The usual way would make a log, and this one would miss one.
	unlogged opening = "&immutable=1"
	// unindexed is for a log whose index is gone and cannot be made. It builds one in memory.
	unindexed opening = "&vfs=unix-none&_locking_mode=EXCLUSIVE"
)

type state struct {
	logged, indexed bool
	size, modified  int64
	logModified     int64
}

func inspect(path string) (state, error) {
	info, err := os.Stat(path)
	if err != nil {
		return state{}, err
	}
	if !info.Mode().IsRegular() {
		return state{}, fmt.Errorf("%s is not a regular file", path)
	}
	s := state{size: info.Size(), modified: info.ModTime().UnixNano()}
	for _, suffix := range []string{"-wal", "-journal"} {
		log, err := os.Lstat(path + suffix)
		s.logged = s.logged || !record.Absent(err)
		if err == nil {
			s.logModified = log.ModTime().UnixNano()
		}
	}
	_, err = os.Lstat(path + "-shm")
	s.indexed = !record.Absent(err)
	return s, nil
}

func query(ctx context.Context, path string, way opening, read func(*sql.Tx) error) error {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_busy_timeout=1000" + string(way)}
	db, err := sql.Open("sqlite3", dsn.String())
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	// A large sort would otherwise want a temporary file.
	if _, err := db.ExecContext(ctx, "PRAGMA temp_store = memory"); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return read(tx)
}

// Rows runs a query, and has scan fill in one value for each row.
func Rows[T any](tx *sql.Tx, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := scan(rows, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// Column runs a query that selects one column.
func Column[T any](tx *sql.Tx, query string, args ...any) ([]T, error) {
	return Rows(tx, func(rows *sql.Rows, value *T) error { return rows.Scan(value) }, query, args...)
}

// Columns returns a table's column names, or none if there is no such table.
func Columns(tx *sql.Tx, table string) ([]string, error) {
	return Column[string](tx, "SELECT name FROM pragma_table_info(?)", table)
}

// Files returns a database's file and its log, where they exist. Deleted rows can linger in both.
func Files(path string) []string {
	var files []string
	for _, file := range []string{path, path + "-wal"} {
		if _, err := os.Lstat(file); !record.Absent(err) {
			files = append(files, file)
		}
	}
	return files
}
