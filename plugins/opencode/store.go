package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

// idShape is a time in hex and a random tail, in which letter case counts.
var idShape = regexp.MustCompile(`^ses_[0-9a-f]{12}[0-9A-Za-z]{14}$`)

func checkID(id sdk.ConversationID) error {
	if !idShape.MatchString(string(id)) {
		return fmt.Errorf("%q is not an OpenCode conversation id: give the whole id, "+
			"which is ses_ and 26 more characters", id)
	}
	return nil
}

// store is the data folder, and the database's path below it.
type store struct{ folder, database string }

func storeOf(home sdk.Home) (store, error) {
	s := store{folder: home.Roots[dataRoot], database: cmp.Or(home.Vars[databaseVariable], "opencode.db")}
	if s.folder == "" {
		return store{}, errors.New("cannot find OpenCode's data: set HOME or XDG_DATA_HOME")
	}
	if filepath.IsAbs(s.database) {
		// The root is physical, and the variable may reach it through a link.
		parent, err := filepath.EvalSymlinks(filepath.Dir(s.database))
		if err == nil {
			s.database = filepath.Join(parent, filepath.Base(s.database))
		}
		s.database = strings.TrimPrefix(s.database, s.folder+"/")
	}
	if s.database == ":memory:" || !filepath.IsLocal(s.database) {
		return store{}, fmt.Errorf("%s=%s is not a file in %s, where alone mam can read it: name one there, "+
			"or move the folder with XDG_DATA_HOME",
			databaseVariable, home.Vars[databaseVariable], s.folder)
	}
	s.database = filepath.Clean(s.database)
	return s, nil
}

func (s store) path(below string) string { return filepath.Join(s.folder, below) }

// schema is what the adapter reads, and so what it takes to recognise a database.
var schema = []struct {
	table   string
	columns []string
}{
	{"session", []string{"id", "parent_id", "directory", "title", "version", "time_created", "time_updated"}},
	{"message", []string{"id", "session_id", "time_created", "data"}},
	{"part", []string{"id", "message_id", "session_id", "data"}},
	{"event", []string{"aggregate_id", "data"}},
}

// read calls visit with a view of the database, or not at all if OpenCode has stored nothing yet.
func read(ctx context.Context, home sdk.Home, visit func(*sql.Tx) error) error {
	s, err := storeOf(home)
	if err != nil {
		return err
	}
	err = sqlite.Read(ctx, s.path(s.database), func(tx *sql.Tx) error {
		// A first start makes the file before its tables.
		if tables, err := sqlite.Column[string](tx, "SELECT name FROM sqlite_master LIMIT 1"); len(tables) == 0 {
			return err
		}
		if err := checkSchema(tx); err != nil {
			return err
		}
		return visit(tx)
	})
	if !record.Absent(err) {
		return err
	}
	if home.Vars[databaseVariable] != "" {
		return nil
	}
	return s.checkEmpty()
}

func checkSchema(tx *sql.Tx) error {
	for _, want := range schema {
		have, err := sqlite.Columns(tx, want.table)
		if err != nil {
			return err
		}
		for _, column := range want.columns {
			if !slices.Contains(have, column) {
				return fmt.Errorf("its schema is not recognised, as it lacks %s.%s: update OpenCode and mam",
					want.table, column)
			}
		}
	}
	return nil
}

// checkEmpty keeps conversations that are stored some other way from passing for none.
func (s store) checkEmpty() error {
	names, err := record.Names(s.folder)
	for _, name := range names {
		if strings.HasPrefix(name, "opencode-") && strings.HasSuffix(name, ".db") {
			return fmt.Errorf("%s is not recognised as OpenCode's usual database: to use it, set %s=%s",
				s.path(name), databaseVariable, name)
		}
	}
	if old := s.path("storage/session"); exists(old) {
		return fmt.Errorf("%s is an older layout, which is not recognised: update OpenCode and start it once", old)
	}
	return err
}

// exists is also true of what cannot be looked at.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !record.Absent(err)
}

// family is the start of a query about the conversation ?1 and its sub-agents, at any depth.
const family = `WITH RECURSIVE family(id) AS (
	SELECT ?1 UNION SELECT s.id FROM session s JOIN family f ON s.parent_id = f.id) `

// one runs a query that selects one value, and gives the zero value if there is no row.
func one[T any](tx *sql.Tx, query string, args ...any) (value T, found bool, err error) {
	values, err := sqlite.Column[T](tx, query, args...)
	if len(values) == 0 {
		return value, false, err
	}
	return values[0], true, err
}

func folderOf(tx *sql.Tx, id sdk.ConversationID) (folder string, stored bool, err error) {
	return one[string](tx, "SELECT directory FROM session WHERE id = ?", id)
}

func spellingsOf(tx *sql.Tx, folder string) (string, error) {
	return sqlite.Spellings(tx, "SELECT DISTINCT directory FROM session", folder)
}
