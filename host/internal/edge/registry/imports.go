package registry

import (
	"context"
	"database/sql"
	"encoding/json"

	"mam.local/mam/host/internal/rule/task"
)

// Imports returns what was last made of each key that was ever imported into a workspace. Its task may have been
// removed.
func (v View) Imports(ctx context.Context, workspace string) (map[task.Key]task.Imported, error) {
	imports := map[task.Key]task.Imported{}
	return imports, v.each(ctx, func(rows *sql.Rows) error {
		var key task.Key
		var imported task.Imported
		var body sql.RawBytes
		if err := rows.Scan(&key, &imported.Task, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &imported)
		imports[key] = imported
		return err
	}, "SELECT key, task, imported FROM task_keys WHERE workspace = ?", workspace)
}

// SaveImport records what an import has made of a task's key.
func (tx *Tx) SaveImport(ctx context.Context, t task.Task, imported task.Imported) error {
	body, err := encode(imported)
	if err == nil {
		_, err = tx.exec(ctx, "UPDATE task_keys SET imported = ? WHERE workspace = ? AND key = ?",
			body, t.Workspace, t.Key)
	}
	return err
}
