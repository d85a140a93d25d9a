package importer

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	_ "github.com/mattn/go-sqlite3" // the driver
	"go.yaml.in/yaml/v3"

	"mam.local/mam/host/internal/ground/nofollow"
)

const (
	databaseFile = "agent-sessions.db"
	yamlFile     = "agent-sessions.yaml"

	maxDatabase = 64 << 20
	maxYAML     = 1 << 20
	maxSessions = 2000
	queryWait   = 10 * time.Second
)

// fields is a row as the scripts wrote it. Its keys depend on the agent and on the release.
type fields = map[string]any

// oldSession is one row of either store.
type oldSession struct {
	name, folder string
	fields       fields
	// fault is why the row cannot be read.
	fault error
}

func sessionOf(f fields) oldSession {
	pane, _ := f["pane"].(fields)
	return oldSession{name: word(f["name"]), folder: word(pane["cwd"]), fields: f}
}

func word(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// readSessions returns the rows, and the file that they are from. The YAML is
// only a copy, which may be stale, so it does not stand in for a damaged database.
func readSessions(ctx context.Context, old *nofollow.Dir) (string, []oldSession, error) {
	if _, err := old.Stat(databaseFile); errors.Is(err, fs.ErrNotExist) {
		rows, err := readYAML(old)
		return yamlFile, rows, err
	}
	rows, err := readDatabase(ctx, old)
	if err != nil {
		return databaseFile, nil, fmt.Errorf("%w; move it aside to import from %s", err, yamlFile)
	}
	return databaseFile, rows, nil
}

// readDatabase reads a private copy, since SQLite writes beside a database even to read it.
func readDatabase(ctx context.Context, old *nofollow.Dir) ([]oldSession, error) {
	private, err := os.MkdirTemp("", "mam-import-")
	if err != nil {
		return nil, err
	}
	defer nofollow.RemoveAll(private, nil) //nolint:errcheck // the system clears its temp folder
	for _, name := range []string{databaseFile, databaseFile + "-wal", databaseFile + "-journal"} {
		data, err := old.ReadFile(name, maxDatabase)
		if err == nil {
			err = os.WriteFile(filepath.Join(private, name), data, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	dsn := url.URL{Scheme: "file", Path: filepath.Join(private, databaseFile)}
	db, err := sql.Open("sqlite3", dsn.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return querySessions(ctx, db)
}

func querySessions(ctx context.Context, db *sql.DB) ([]oldSession, error) {
	ctx, cancel := context.WithTimeout(ctx, queryWait)
	defer cancel()
	// A view or a generated column could yield far more than the file holds.
	const isPlain = `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = 'sessions')
		AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo('sessions') WHERE hidden)`
	var stored bool
	err := db.QueryRowContext(ctx, isPlain).Scan(&stored)
	if err != nil {
		return nil, err
	}
	if !stored {
		return nil, errors.New("it has no plain table of sessions")
	}
	rows, err := db.QueryContext(ctx, "SELECT name, pane_cwd, data FROM sessions LIMIT ?", maxSessions+1)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []oldSession
	for rows.Next() {
		var name, folder, data sql.NullString
		if err := rows.Scan(&name, &folder, &data); err != nil {
			return nil, err
		}
		var f fields
		err := json.Unmarshal([]byte(data.String), &f)
		s := sessionOf(f)
		s.name = name.String
		if folder.String != "" {
			s.folder = folder.String
		}
		if err != nil {
			s.fault = fmt.Errorf("its data is not a JSON object: %w", err)
		}
		found = append(found, s)
	}
	return found, rows.Err()
}

// readYAML takes every top-level list of named rows, since releases differ on its key.
func readYAML(old *nofollow.Dir) ([]oldSession, error) {
	data, err := old.ReadFile(yamlFile, maxYAML)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var top fields
	if err == nil {
		err = yaml.Unmarshal(data, &top)
	}
	if err != nil {
		return nil, err
	}
	var found []oldSession
	var anyList bool
	for _, key := range slices.Sorted(maps.Keys(top)) {
		list, isList := top[key].([]any)
		anyList = anyList || isList
		rows := make([]oldSession, len(list))
		for i, item := range list {
			f, _ := item.(fields)
			rows[i] = sessionOf(f)
		}
		if slices.ContainsFunc(rows, func(s oldSession) bool { return s.name != "" }) {
			found = append(found, rows...)
		} else if len(rows) > 0 {
			anyList = false
		}
	}
	if len(found) == 0 && !anyList {
		return nil, errors.New(`it has no top-level list of rows with a "name"`)
	}
	return found, nil
}
