package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/session"
)

// Outages returns those that are recorded, and the limits at which any workspace's jobs are waiting for a reset.
func (v View) Outages(ctx context.Context) (map[account.Key]account.Outage, error) {
	const query = `SELECT key, body FROM accounts UNION ALL
		SELECT sessions.body ->> '$.spec.account', json_object(
			'cause', ?, 'detail', jobs.body ->> '$.trouble.detail', 'stated', json('true'),
			'since', jobs.body ->> '$.pause.since', 'until', jobs.body ->> '$.pause.until')
		FROM jobs INDEXED BY jobs_active JOIN sessions ON sessions.id = jobs.session
		WHERE active AND jobs.session > 0 AND jobs.body ->> '$.pause.until' NOT NULL
			AND sessions.body ->> '$.spec.account' NOT NULL`
	outages := map[account.Key]account.Outage{}
	return outages, v.each(ctx, func(rows *sql.Rows) error {
		var key account.Key
		var body sql.RawBytes
		var o account.Outage
		if err := rows.Scan(&key, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &o)
		if !o.Until.Before(outages[key].Until) {
			outages[key] = o
		}
		return err
	}, query, account.Limit)
}

// ChangeOutage changes what is recorded of an account. The zero outage is none.
func (tx *Tx) ChangeOutage(ctx context.Context, key account.Key, change func(account.Outage) account.Outage) error {
	found, err := bodies[account.Outage](ctx, tx.View, "SELECT body FROM accounts WHERE key = ?", key)
	if err != nil {
		return err
	}
	was := append(found, account.Outage{})[0]
	is := change(was)
	if is == was {
		return nil
	}
	tx.rings[News] = true
	if is.Cause == "" {
		_, err = tx.exec(ctx, "DELETE FROM accounts WHERE key = ?", key)
		return err
	}
	body, err := encode(is)
	if err == nil {
		_, err = tx.exec(ctx, "REPLACE INTO accounts (key, body) VALUES (?, ?)", key, body)
	}
	return err
}

// SessionsOn counts the live sessions that the backlogs of all workspaces have on an account.
func (v View) SessionsOn(ctx context.Context, key account.Key) (int, error) {
	found, err := v.sessions(ctx, `INDEXED BY sessions_by_account
		WHERE body ->> '$.spec.account' = ? AND body ->> 'status' NOT IN ('stopped', 'exited')`, key)
	return len(slices.DeleteFunc(found, func(s session.Session) bool {
		return !s.OfBacklog() || s.Run.Agent.Life() == proc.Gone && s.Owner.Life() == proc.Gone
	})), err
}
