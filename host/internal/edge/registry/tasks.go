package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"mam.local/mam/host/internal/rule/task"
)

// Board returns a workspace's tasks.
func (v View) Board(ctx context.Context, workspace string) (*task.Board, error) {
	board := new(task.Board)
	return board, v.Refresh(ctx, workspace, board)
}

// Refresh brings a board up to date. It costs as much as has changed, unless tasks have been removed.
func (v View) Refresh(ctx context.Context, workspace string, board *task.Board) error {
	if err := v.noticeRemovals(ctx, workspace, board); err != nil {
		return err
	}
	query := "SELECT revision, body FROM tasks INDEXED BY tasks_by_revision WHERE workspace = ? AND revision > ?"
	if board.Len() == 0 {
		// The plus keeps SQLite off that index, by which it would have to sort every body.
		query = "SELECT revision, body FROM tasks WHERE workspace = ? AND +revision > ?"
		count, err := column[int](ctx, v, "SELECT count(*) FROM tasks WHERE workspace = ?", workspace)
		if err != nil {
			return err
		}
		board.Grow(count[0])
	}
	latest := board.Revision
	err := v.each(ctx, func(rows *sql.Rows) error {
		var t task.Task
		var revision int64
		var body sql.RawBytes
		if err := rows.Scan(&revision, &body); err != nil {
			return err
		}
		if err := json.Unmarshal(body, &t); err != nil {
			return err
		}
		board.Put(t)
		latest = max(latest, revision)
		return nil
	}, query+" ORDER BY id", workspace, board.Revision)
	if err == nil {
		board.Revision = latest
	}
	return err
}

// Task returns a task as it is stored, so never as ready.
func (v View) Task(ctx context.Context, workspace string, id task.ID) (task.Task, error) {
	return taskColumn[task.Task](ctx, v, "body", workspace, id)
}

// TaskSpec returns what a task asks for.
func (v View) TaskSpec(ctx context.Context, workspace string, id task.ID) (task.Spec, error) {
	return taskColumn[task.Spec](ctx, v, "spec", workspace, id)
}

// TaskNotes returns what the agents said of a task that has passed.
func (v View) TaskNotes(ctx context.Context, workspace string, id task.ID) (task.Notes, error) {
	return taskColumn[task.Notes](ctx, v, "notes", workspace, id)
}

func taskColumn[T any](ctx context.Context, v View, name, workspace string, id task.ID) (T, error) {
	found, err := bodies[T](ctx, v, "SELECT "+name+" FROM tasks WHERE workspace = ? AND id = ?", workspace, id)
	return only(found, err, "task "+id.String(), "see `mam task list --all`")
}

// LastTask returns the highest id that a workspace has given out. The next task gets the one after it.
func (v View) LastTask(ctx context.Context, workspace string) (task.ID, error) {
	const query = "SELECT coalesce(max(last_task), 0) FROM backlogs WHERE workspace = ?"
	found, err := column[task.ID](ctx, v, query, workspace)
	return only(found, err, "the count of tasks", damaged)
}

// AddTask registers a task, and sets its ID.
func (tx *Tx) AddTask(ctx context.Context, t *task.Task, spec task.Spec) error {
	const count = `INSERT INTO backlogs (workspace, last_task, revision) VALUES (?, 1, 1) ON CONFLICT DO UPDATE
		SET last_task = last_task + 1, revision = revision + 1 RETURNING last_task`
	ids, err := column[task.ID](ctx, tx.View, count, t.Workspace)
	if err != nil {
		return err
	}
	t.ID, t.Created = ids[0], tx.now().Wall
	encoded, err := encode(spec)
	if err != nil {
		return err
	}
	const add = "INSERT INTO tasks (workspace, id, body, revision, spec) VALUES (?1, ?2, ?3, " +
		latestRevision + ", ?4)"
	return tx.writeTask(ctx, t, add, encoded)
}

const latestRevision = "(SELECT revision FROM backlogs WHERE workspace = ?1)"

// SaveTask stores a task that was read in this transaction.
func (tx *Tx) SaveTask(ctx context.Context, t *task.Task) error {
	if _, err := tx.exec(ctx, "UPDATE backlogs SET revision = revision + 1 WHERE workspace = ?",
		t.Workspace); err != nil {
		return err
	}
	const save = "UPDATE tasks SET body = ?3, revision = " + latestRevision + " WHERE workspace = ?1 AND id = ?2"
	return tx.writeTask(ctx, t, save)
}

func (tx *Tx) writeTask(ctx context.Context, t *task.Task, statement string, more ...any) error {
	t.Changed = tx.now().Wall
	if t.Status == task.Ready {
		t.Status = task.Waiting
	}
	body, err := encode(t)
	if err != nil {
		return err
	}
	tx.rings[News] = true
	_, err = tx.exec(ctx, statement, append([]any{t.Workspace, t.ID, body}, more...)...)
	set, setErr := tx.needsOfTask(ctx, *t)
	// A task that has just been added has no needs to close, and an import adds thousands.
	if err := errors.Join(err, setErr); err != nil || len(more) > 0 && len(set.Records) == 0 {
		return err
	}
	return tx.keepNeedsOfBacklog(ctx, set, t.Title)
}

// SaveTaskSpec replaces what a task asks for.
func (tx *Tx) SaveTaskSpec(ctx context.Context, t task.Task, spec task.Spec) error {
	return saveTaskColumn(ctx, tx, "spec", t, spec)
}

// SaveTaskNotes replaces what the agents said of a task.
func (tx *Tx) SaveTaskNotes(ctx context.Context, t task.Task, notes task.Notes) error {
	return saveTaskColumn(ctx, tx, "notes", t, notes)
}

func saveTaskColumn[T any](ctx context.Context, tx *Tx, name string, t task.Task, value T) error {
	encoded, err := encode(value)
	if err == nil {
		_, err = tx.exec(ctx, "UPDATE tasks SET "+name+" = ? WHERE workspace = ? AND id = ?", encoded,
			t.Workspace, t.ID)
	}
	return err
}
