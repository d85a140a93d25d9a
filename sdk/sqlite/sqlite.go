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
		if before, err = inspect(path); err != nil {
			return err
		}
		// A database that was closed cleanly has no log, and cannot be opened the usual
		// way without making one. Read as immutable it needs none, but would miss one.
		err = query(ctx, path, !before.logged, read)
		if before.logged && err == nil {
			return nil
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

type state struct {
	logged         bool
	size, modified int64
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
		if _, err := os.Lstat(path + suffix); !record.Absent(err) {
			s.logged = true
		}
	}
	return s, nil
}

func query(ctx context.Context, path string, immutable bool, read func(*sql.Tx) error) error {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_busy_timeout=1000"}
	if immutable {
		dsn.RawQuery += "&immutable=1"
	}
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
