package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
)

// ErrStale refuses a change that was decided on a loop that has changed since.
var ErrStale = errors.New("the loop has changed meanwhile")

// Loop finds a loop.
func (v View) Loop(ctx context.Context, id loop.ID) (loop.Loop, error) {
	found, err := bodies[loop.Loop](ctx, v, "SELECT body FROM loops WHERE id = ?", id)
	return only(found, err, string(id), "see `mam loop list -A`")
}

// LoopNamed finds the one loop, of any workspace, that a user's text names.
func (v View) LoopNamed(ctx context.Context, name string) (loop.Loop, error) {
	ids, err := column[loop.ID](ctx, v, "SELECT id FROM loops ORDER BY n")
	ids = slices.DeleteFunc(ids, func(id loop.ID) bool { return !id.Named(name) })
	if len(ids) > 1 {
		return loop.Loop{}, fmt.Errorf("%q is the end of both %s and %s: give more of the id", name, ids[0], ids[1])
	}
	id, err := only(ids, err, fmt.Sprintf("loop %q", name), "see `mam loop list -A`")
	if err != nil {
		return loop.Loop{}, err
	}
	return v.Loop(ctx, id)
}

// LoopTask returns a loop's task.
func (v View) LoopTask(ctx context.Context, id loop.ID) ([]byte, error) {
	found, err := column[[]byte](ctx, v, "SELECT task FROM loops WHERE id = ?", id)
	return only(found, err, string(id), "see `mam loop list -A`")
}

// Loops lists a workspace's loops, oldest first. Those of tasks are left out.
func (v View) Loops(ctx context.Context, workspace string) ([]loop.Loop, error) {
	const query = "SELECT body FROM loops WHERE ?1 IN (workspace, '') AND of_task = 0 ORDER BY n"
	return bodies[loop.Loop](ctx, v, query, workspace)
}

const loopIsOpen = "body ->> 'status' IN ('" + string(loop.Running) + "', '" + string(loop.Paused) + "')"

// OpenLoops lists those of [View.Loops] that are running or paused.
func (v View) OpenLoops(ctx context.Context, workspace string) ([]loop.Loop, error) {
	const query = "SELECT body FROM loops WHERE workspace = ? AND of_task = 0 AND " + loopIsOpen + " ORDER BY n"
	return bodies[loop.Loop](ctx, v, query, workspace)
}

// JobsOfOpenLoops lists the steps' jobs of a workspace's loops that are running or paused, those of tasks too.
func (v View) JobsOfOpenLoops(ctx context.Context, workspace string) ([]job.ID, error) {
	const query = "SELECT value ->> 'job' FROM loops, json_each(body, '$.steps') " +
		"WHERE workspace = ? AND value ->> 'job' NOT NULL AND " + loopIsOpen
	return column[job.ID](ctx, v, query, workspace)
}

// ActiveLoops lists the loops for which a supervisor has work.
func (v View) ActiveLoops(ctx context.Context) ([]loop.ID, error) {
	return column[loop.ID](ctx, v, "SELECT id FROM loops INDEXED BY loops_active WHERE active")
}

// AddLoop registers a loop.
func (tx *Tx) AddLoop(ctx context.Context, l *loop.Loop, task []byte) error {
	const add = `INSERT INTO loops (id, workspace, of_task, active, body, task) VALUES (?, ?, ?, 0, '{"version":0}', ?)`
	if _, err := tx.exec(ctx, add, l.ID, l.Workspace, l.Task != "", task); err != nil {
		return err
	}
	return tx.SaveLoop(ctx, l)
}

// SaveLoop stores a loop and raises its version, or returns [ErrStale].
func (tx *Tx) SaveLoop(ctx context.Context, l *loop.Loop) error {
	l.Version, l.Changed = l.Version+1, time.Now().UTC()
	body, err := encode(l)
	if err != nil {
		return err
	}
	result, err := tx.exec(ctx, "UPDATE loops SET active = ?, body = ? WHERE id = ? AND body ->> 'version' = ?",
		l.Active(), body, l.ID, l.Version-1)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return fmt.Errorf("%s: %w", l.ID, ErrStale)
	}
	tx.rings[Work], tx.rings[News] = true, true
	return tx.KeepNeeds(ctx, need.OfLoop(*l))
}
