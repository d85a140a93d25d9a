package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Everywhere stands for every workspace in a listing.
const Everywhere = ""

func (v View) sessions(ctx context.Context, where string, args ...any) ([]session.Session, error) {
	var found []session.Session
	err := v.each(ctx, func(rows *sql.Rows) error {
		var s session.Session
		var body sql.RawBytes
		if err := rows.Scan(&s.ID, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &s)
		found = append(found, s)
		return err
	}, "SELECT id, body FROM sessions "+where, args...)
	return found, err
}

// Sessions lists a workspace's sessions by name.
func (v View) Sessions(ctx context.Context, workspace string) ([]session.Session, error) {
	if workspace == Everywhere {
		return v.sessions(ctx, "ORDER BY workspace, name")
	}
	return v.sessions(ctx, "WHERE workspace = ? ORDER BY name", workspace)
}

// UnfinishedSessions lists a workspace's sessions by name, without those that are [session.Session.Finished], of which
// a backlog leaves two for each task.
func (v View) UnfinishedSessions(ctx context.Context, workspace string) ([]session.Session, error) {
	const finished = "body ->> 'status' = ? AND coalesce(body ->> 'reason', '') IN (?, ?)"
	return v.sessions(ctx, "WHERE ? IN (workspace, '') AND NOT ("+finished+") ORDER BY name",
		workspace, session.Stopped, session.RunEnded, session.CheckoutReturned)
}

// SessionNames lists the names that are taken in a workspace.
func (v View) SessionNames(ctx context.Context, workspace string) ([]session.Name, error) {
	return column[session.Name](ctx, v, "SELECT name FROM sessions WHERE workspace = ? ORDER BY name", workspace)
}

// SessionNamed finds a session in a workspace.
func (v View) SessionNamed(ctx context.Context, workspace string, name session.Name) (session.Session, error) {
	found, err := v.sessions(ctx, "WHERE workspace = ? AND name = ?", workspace, name)
	hint := fmt.Sprintf("`mam status` lists those of %s, and `mam status -A` all", workspace)
	if _, remote := job.WorkerIn(name); remote {
		hint = "a worker's sessions and panes are on its own machine"
	}
	return only(found, err, fmt.Sprintf("session %q", name), hint)
}

// Session finds a session by its key.
func (v View) Session(ctx context.Context, id session.ID) (session.Session, error) {
	found, err := v.sessions(ctx, "WHERE id = ?", id)
	return only(found, err, "the session", "it has been removed")
}

// AddSession registers a session and sets its ID.
func (tx *Tx) AddSession(ctx context.Context, s *session.Session) error {
	body, err := encode(s)
	if err != nil {
		return err
	}
	result, err := tx.exec(ctx, "INSERT INTO sessions (workspace, name, body) VALUES (?, ?, ?)", s.Workspace,
		s.Name, body)
	if err != nil {
		return err
	}
	id, err := result.LastInsertId()
	s.ID = session.ID(id)
	return err
}

// SaveSession stores a session that was read in this transaction.
func (tx *Tx) SaveSession(ctx context.Context, s session.Session) error {
	body, err := encode(s)
	if err == nil {
		_, err = tx.exec(ctx, "UPDATE sessions SET body = ? WHERE id = ?", body, s.ID)
	}
	if err != nil {
		return err
	}
	return tx.KeepNeeds(ctx, need.OfSession(s))
}

// RemoveSession forgets a session. Its jobs stay in the history.
func (tx *Tx) RemoveSession(ctx context.Context, id session.ID) error {
	if s, err := tx.Session(ctx, id); err == nil {
		if err := tx.Unfenced(ctx, SessionFence(s.Workspace, s.Name)); err != nil {
			return err
		}
		s.Wait = session.Wait{}
		if err := tx.KeepNeeds(ctx, need.OfSession(s)); err != nil {
			return err
		}
	}
	_, err := tx.exec(ctx, "DELETE FROM sessions WHERE id = ?", id)
	return err
}

// ChangeSession reads, changes and stores a session in one transaction.
func (r *Registry) ChangeSession(
	ctx context.Context, id session.ID, change func(*Tx, *session.Session) error,
) (session.Session, error) {
	var s session.Session
	err := r.Update(ctx, func(tx *Tx) (err error) {
		s, err = tx.Session(ctx, id)
		if err != nil {
			return err
		}
		if err := change(tx, &s); err != nil {
			return err
		}
		return tx.SaveSession(ctx, s)
	})
	return s, err
}

// SessionsThatHeld lists the sessions, of any workspace, that hold or have held a conversation, in any letter case.
func (v View) SessionsThatHeld(ctx context.Context, id sdk.ConversationID) ([]session.Session, error) {
	return v.sessions(ctx, `WHERE EXISTS (SELECT 1 FROM json_each(sessions.body, '$.conversations')
		WHERE value ->> 'id' = ? COLLATE NOCASE) ORDER BY id`, id)
}
