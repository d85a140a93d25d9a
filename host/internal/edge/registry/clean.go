package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// noticeRemovals empties a board that may have tasks which are gone, so that it is read again.
func (v View) noticeRemovals(ctx context.Context, workspace string, board *task.Board) error {
	return v.each(ctx, func(rows *sql.Rows) error {
		var cleaned task.Cleaned
		var lost sql.RawBytes
		if err := rows.Scan(&cleaned.Times, &lost); err != nil {
			return err
		}
		if err := json.Unmarshal(lost, &cleaned.Lost); err != nil {
			return err
		}
		*board = task.Board{Cleaned: cleaned}
		return nil
	}, "SELECT cleanings, lost FROM backlogs WHERE workspace = ? AND cleanings != ?", workspace, board.Cleaned.Times)
}

// RemoveTasks forgets tasks with their events and needs: all of them, or none if one has changed since it was read.
// Their loops and their imported keys stay.
func (r *Registry) RemoveTasks(ctx context.Context, workspace string, tasks []task.Task) error {
	if len(tasks) == 0 {
		return nil
	}
	return r.Update(ctx, func(tx *Tx) error {
		board, err := tx.Board(ctx, workspace)
		if err != nil {
			return err
		}
		var ids []task.ID
		lost := append([]task.ID{}, board.Cleaned.Lost...)
		for _, t := range tasks {
			if now, err := board.Get(t.ID); err != nil || now.Status != t.Status || !now.Changed.Equal(t.Changed) {
				return fmt.Errorf("%s has changed meanwhile, so nothing was removed: run this again", t.ID)
			}
			ids = append(ids, t.ID)
			if t.Status == task.Merged {
				continue
			}
			lost = append(lost, t.ID)
			none := need.OfTask(task.Task{ID: t.ID, Workspace: workspace}, loop.Loop{})
			if err := tx.KeepNeeds(ctx, none); err != nil {
				return err
			}
		}
		slices.Sort(lost)
		tx.rings[News] = true
		const rows = "DELETE FROM tasks WHERE workspace = ?1 AND 't' || id IN " + listed
		return errors.Join(
			execListed(ctx, tx, rows, workspace, ids),
			execListed(ctx, tx, removeEventsOf(job.OfTask), workspace, ids),
			execListed(ctx, tx, "UPDATE backlogs SET cleanings = cleanings + 1, lost = ?2 WHERE workspace = ?1",
				workspace, lost))
	})
}

const listed = "(SELECT value FROM json_each(?2))"

func removeEventsOf(kind job.OwnerKind) string {
	return "DELETE FROM owned_events WHERE workspace = ?1 AND kind = '" + string(kind) + "' AND owner IN " + listed
}

// execListed runs a statement on a workspace and a JSON list.
func execListed[T any](ctx context.Context, tx *Tx, statement, workspace string, values []T) error {
	list, err := encode(values)
	if err == nil {
		_, err = tx.exec(ctx, statement, workspace, list)
	}
	return err
}

// AllLoops lists a workspace's loops with those of its tasks, oldest first.
func (v View) AllLoops(ctx context.Context, workspace string) ([]loop.Loop, error) {
	return bodies[loop.Loop](ctx, v, "SELECT body FROM loops WHERE workspace = ? ORDER BY n", workspace)
}

// RemoveLoops forgets loops with their events. One that a person has resumed meanwhile stays.
func (r *Registry) RemoveLoops(ctx context.Context, workspace string, ids []loop.ID) error {
	if len(ids) == 0 {
		return nil
	}
	return r.Update(ctx, func(tx *Tx) error {
		tx.rings[News] = true
		const rows = "DELETE FROM loops WHERE workspace = ?1 AND id IN " + listed +
			" AND (of_task OR NOT " + loopIsOpen + ")"
		events := removeEventsOf(job.OfLoop) + " AND owner NOT IN (SELECT id FROM loops)"
		return errors.Join(execListed(ctx, tx, rows, workspace, ids), execListed(ctx, tx, events, workspace, ids))
	})
}

const earlierRunEvents = " FROM owned_events WHERE workspace = ? AND kind = ? AND owner = ? " +
	"AND julianday(body ->> 'timestamp') < julianday(?)"

// RunEvents returns the size of each event of a workspace's runs from before a time.
func (v View) RunEvents(ctx context.Context, workspace string, before time.Time) ([]int64, error) {
	return column[int64](ctx, v, "SELECT octet_length(body)"+earlierRunEvents,
		workspace, task.TheRun.Kind, task.TheRun.ID, before.Format(time.RFC3339Nano))
}

// RemoveRunEvents forgets those that [View.RunEvents] lists.
func (r *Registry) RemoveRunEvents(ctx context.Context, workspace string, before time.Time) error {
	return r.exec(ctx, "DELETE"+earlierRunEvents,
		workspace, task.TheRun.Kind, task.TheRun.ID, before.Format(time.RFC3339Nano))
}

// RemoveCheckoutNumber frees a path's number, and so its ports.
func (r *Registry) RemoveCheckoutNumber(ctx context.Context, path string) error {
	return r.exec(ctx, "DELETE FROM checkouts WHERE path = ?", path)
}

// Sizes are the bytes that a workspace's rows hold.
type Sizes struct {
	Tasks    map[task.ID]int64
	Loops    map[loop.ID]int64
	Jobs     map[job.ID]int64
	Sessions map[session.ID]int64
}

// Sizes measures a workspace's rows.
func (v View) Sizes(ctx context.Context, workspace string) (Sizes, error) {
	var s Sizes
	const ofJob = "+ (SELECT coalesce(sum(octet_length(body)), 0) FROM %s WHERE job = jobs.id) "
	err := errors.Join(
		measure(ctx, v, &s.Tasks, "+ octet_length(spec) + octet_length(notes) FROM tasks", workspace),
		measure(ctx, v, &s.Loops, "+ octet_length(task) FROM loops", workspace),
		measure(ctx, v, &s.Jobs, fmt.Sprintf(ofJob+ofJob+"FROM jobs", "texts", "events"), workspace),
		measure(ctx, v, &s.Sessions, "FROM sessions", workspace))
	return s, err
}

func measure[ID comparable](ctx context.Context, v View, sizes *map[ID]int64, rest, workspace string) error {
	*sizes = map[ID]int64{}
	return v.each(ctx, func(rows *sql.Rows) error {
		var id ID
		var size int64
		err := rows.Scan(&id, &size)
		(*sizes)[id] = size
		return err
	}, "SELECT id, octet_length(body) "+rest+" WHERE workspace = ?", workspace)
}
