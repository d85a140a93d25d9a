package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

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

// Newcomer is a task that an import adds.
type Newcomer struct {
	Task     task.Task
	Spec     task.Spec
	Imported task.Imported
}

// AddImports registers tasks whose ids follow on [View.LastTask]. It writes many in each statement, since every other
// writer waits meanwhile. SQLite's limit on the values of one statement allows some thousands.
func (tx *Tx) AddImports(ctx context.Context, workspace string, all []Newcomer) error {
	if len(all) == 0 {
		return nil
	}
	const count = `INSERT INTO backlogs (workspace, last_task, revision) VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE
		SET last_task = ?2, revision = revision + 1 RETURNING revision`
	revision, err := column[int64](ctx, tx.View, count, workspace, all[len(all)-1].Task.ID)
	if err != nil {
		return err
	}
	var tasks, keys []any
	now := tx.now().Wall
	for _, n := range all {
		t := n.Task
		t.Workspace, t.Created, t.Changed = workspace, now, now
		body, bodyErr := encode(t)
		spec, specErr := encode(n.Spec)
		imported, importedErr := encode(n.Imported)
		if err := errors.Join(bodyErr, specErr, importedErr); err != nil {
			return err
		}
		tasks = append(tasks, workspace, int(t.ID), revision[0], body, spec)
		keys = append(keys, workspace, string(t.Key), int(t.ID), imported)
	}
	rows := func(row string) string { return " VALUES " + row + strings.Repeat(", "+row, len(all)-1) }
	tx.rings[News] = true
	_, err = tx.exec(ctx, "INSERT INTO tasks (workspace, id, revision, body, spec)"+rows("(?, ?, ?, ?, ?)"), tasks...)
	if err == nil {
		_, err = tx.exec(ctx, "INSERT INTO task_keys (workspace, key, task, imported)"+rows("(?, ?, ?, ?)"), keys...)
	}
	return err
}
