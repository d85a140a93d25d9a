package registry

import "context"

// Rehome files under a workspace all that is filed under its former names.
// A session whose name is taken there stays where it is, with its jobs, and so does a second backlog.
func (r *Registry) Rehome(ctx context.Context, workspace string, former func(path string) bool) error {
	const free = "name NOT IN (SELECT name FROM sessions WHERE workspace = ?1)"
	const noBacklog = "NOT EXISTS (SELECT 1 FROM backlogs WHERE workspace = ?1)"
	known, err := column[string](ctx, r.View,
		"SELECT workspace FROM sessions WHERE "+free+" UNION SELECT workspace FROM loops"+
			" UNION SELECT workspace FROM backlogs WHERE "+noBacklog, workspace)
	if err != nil {
		return err
	}
	const move = "SET workspace = ?1, body = json_set(body, '$.workspace', ?1"
	const ofMovedSession = "coalesce(session, 0) NOT IN (SELECT id FROM sessions WHERE workspace = ?2)"
	statements := []string{
		"UPDATE sessions " + move + ") WHERE workspace = ?2 AND " + free,
		"UPDATE jobs " + move + ") WHERE workspace = ?2 AND " + ofMovedSession,
		"UPDATE milestones SET workspace = ?1 WHERE workspace = ?2 AND " + ofMovedSession,
		"UPDATE owned_events SET workspace = ?1 WHERE workspace = ?2 AND " +
			"NOT (kind = 'session' AND owner IN (SELECT name FROM sessions WHERE workspace = ?2))",
		"UPDATE tasks " + move + ") WHERE workspace = ?2 AND " + noBacklog,
		"UPDATE task_keys SET workspace = ?1 WHERE workspace = ?2 AND " + noBacklog,
		"UPDATE backlogs SET workspace = ?1 WHERE workspace = ?2 AND " + noBacklog,
		// A loop's reports stay where they were filed.
		"UPDATE loops " + move + ", '$.home', coalesce(body ->> 'home', ?2), '$.version', " +
			"(body ->> 'version') + 1) WHERE workspace = ?2",
		"DELETE FROM needs WHERE workspace = ?2 AND ?1 != ''",
	}
	for _, path := range known {
		if !former(path) {
			continue
		}
		err := r.Update(ctx, func(tx *Tx) error {
			for _, statement := range statements {
				if _, err := tx.exec(ctx, statement, workspace, path); err != nil {
					return err
				}
			}
			return tx.raiseNeeds(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
