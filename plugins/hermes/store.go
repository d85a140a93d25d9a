package hermes

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

const database = "state.db"

// store is one view of a profile's database.
type store struct {
	profile
	tx *sql.Tx
	// gateway is told by a table, which arrived with no change of schema_version.
	gateway bool
}

// read calls visit, perhaps again, unless the profile has no database yet.
func (p profile) read(ctx context.Context, visit func(store) error) error {
	err := sqlite.Read(ctx, p.path(database), func(tx *sql.Tx) error {
		tables, err := sqlite.Column[string](tx, "SELECT name FROM sqlite_schema WHERE type = 'table'")
		if err != nil || len(tables) == 0 {
			return err
		}
		if _, err := tx.Exec(selectRow +
			"JOIN messages m ON m.session_id = s.id AND m.role AND m.content LIMIT 0"); err != nil {
			return unrecognised(err)
		}
		return visit(store{p, tx, slices.Contains(tables, "session_admissions")})
	})
	if record.Absent(err) {
		return nil
	}
	return err
}

func unrecognised(err error) error {
	return fmt.Errorf(
		"this layout of Hermes's database is not recognised (%w): update mam, or use `hermes sessions`", err)
}

// Why a conversation's row ended, where another carries on from it.
const (
	endedByNew         = "new_session"
	endedByCompression = "compression"
	endedByBranch      = "branched"
)

// row is a conversation as the table of sessions has it.
type row struct {
	id, parent                       sdk.ConversationID
	source, folder, title, endReason string
	// ended proves no absence: a killed process leaves it unset, and one of two holders sets it.
	started, ended, updated seconds
	hasMessages             bool
}

const selectRow = `SELECT s.id, coalesce(s.parent_session_id, ''), coalesce(s.source, ''), coalesce(s.cwd, ''),
	coalesce(s.title, ''), coalesce(s.end_reason, ''), s.started_at, coalesce(s.ended_at, 0),
	coalesce((SELECT max(timestamp) FROM messages WHERE session_id = s.id), s.started_at),
	EXISTS (SELECT 1 FROM messages WHERE session_id = s.id) FROM sessions s `

func (s store) rows(where string, args ...any) ([]row, error) {
	return sqlite.Rows(s.tx, func(rows *sql.Rows, r *row) error {
		return rows.Scan(&r.id, &r.parent, &r.source, &r.folder, &r.title, &r.endReason, &r.started, &r.ended,
			&r.updated, &r.hasMessages)
	}, selectRow+"WHERE "+where, args...)
}

// only returns the one row that matches. Of none or several, it returns a row with no id.
func (s store) only(where string, args ...any) (row, error) {
	rows, err := s.rows(where, args...)
	if len(rows) != 1 {
		return row{}, err
	}
	return rows[0], err
}

func (s store) row(id sdk.ConversationID) (row, error) { return s.only("s.id = ?", id) }

// stored is a conversation's row in one profile.
type stored struct {
	profile
	row     row
	gateway bool
}

// locate returns an id's row in each profile that has it, since a cloned profile
// shares ids with its original. The error is about the profiles that could not be read.
func locate(ctx context.Context, profiles []profile, id sdk.ConversationID) (found []stored, failed error) {
	for _, p := range profiles {
		here := stored{profile: p}
		err := p.read(ctx, func(s store) (err error) {
			here.gateway = s.gateway
			here.row, err = s.row(id)
			return err
		})
		failed = errors.Join(failed, err)
		if err == nil && here.row.id != "" {
			found = append(found, here)
		}
	}
	return found, failed
}

// seconds is a time since the epoch.
type seconds float64

func secondsOf(t time.Time) seconds { return seconds(t.UnixMicro()) / 1e6 }

func (s seconds) time() time.Time { return time.UnixMicro(int64(s * 1e6)) }
