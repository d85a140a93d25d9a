package registry

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Job finds a job. Ids are unique across workspaces.
func (v View) Job(ctx context.Context, id job.ID) (job.Job, error) {
	found, err := bodies[job.Job](ctx, v, "SELECT body FROM jobs WHERE id = ?", id)
	return only(found, err, "job "+string(id), "see `mam job list -A`")
}

// Jobs lists a workspace's active jobs and its newest up to a limit, oldest first. A negative limit is none.
func (v View) Jobs(ctx context.Context, workspace string, limit int) ([]job.Job, error) {
	here := "workspace = ?1"
	if workspace == Everywhere {
		here = "?1 = ''"
	}
	return bodies[job.Job](ctx, v, `SELECT body FROM jobs WHERE n IN (
		SELECT n FROM jobs INDEXED BY jobs_active WHERE active AND `+here+`
		UNION SELECT n FROM (SELECT n FROM jobs WHERE `+here+` ORDER BY n DESC LIMIT ?2)) ORDER BY n`, workspace, limit)
}

// Queue lists a session's active jobs in order.
func (v View) Queue(ctx context.Context, id session.ID) ([]job.Job, error) {
	return bodies[job.Job](ctx, v, "SELECT body FROM jobs WHERE active AND session = ? ORDER BY n", id)
}

// Next returns the first active job of a queue, or the zero job.
func (v View) Next(ctx context.Context, id session.ID) (job.Job, error) {
	found, err := bodies[job.Job](ctx, v, "SELECT body FROM jobs WHERE active AND session = ? ORDER BY n LIMIT 1", id)
	if len(found) == 0 {
		return job.Job{}, err
	}
	return found[0], err
}

// Heads returns the first active job of every queue. No other job can need anything.
func (v View) Heads(ctx context.Context) ([]job.ID, error) {
	return column[job.ID](ctx, v, `SELECT id FROM jobs WHERE n IN (
		SELECT min(n) FROM jobs INDEXED BY jobs_active WHERE active GROUP BY coalesce(session, -n))`)
}

// AnyActive reports whether any job is active, or any notice has yet to be told.
func (v View) AnyActive(ctx context.Context) (bool, error) {
	found, err := column[int](ctx, v,
		"SELECT 1 FROM jobs INDEXED BY jobs_active WHERE active UNION ALL SELECT 1 FROM notices LIMIT 1")
	return len(found) > 0, err
}

// Events returns a job's log after a seq.
func (v View) Events(ctx context.Context, id job.ID, after int) ([]job.Event, error) {
	return bodies[job.Event](ctx, v, "SELECT body FROM events WHERE job = ? AND seq > ? ORDER BY seq", id, after)
}

// AddJob draws an id for a job, and puts it at the end of its session's queue.
func (tx *Tx) AddJob(ctx context.Context, j job.Job, prompt []byte) (job.Job, error) {
	for {
		j.ID = drawID()
		if _, err := tx.Job(ctx, j.ID); errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return job.Job{}, err
		}
	}
	queue := sql.Null[session.ID]{V: j.Session, Valid: j.Session != 0}
	if _, err := tx.exec(ctx, "INSERT INTO jobs (id, workspace, session, parent, active, body) VALUES (?, ?, ?, "+
		"nullif(?, ''), 1, '')", j.ID, j.Workspace, queue, j.Parent); err != nil {
		return job.Job{}, err
	}
	c := job.Change{Job: j, Now: tx.now()}
	c.Register()
	tx.rings[Work] = true
	return c.Job, errors.Join(tx.saveJob(ctx, c), tx.SaveText(ctx, j.ID, Prompt, prompt))
}

func drawID() job.ID {
	var b [4]byte
	rand.Read(b[:])
	return job.ID(hex.EncodeToString(b[:]))
}

// ChangeJob applies a rule to a job as it is stored now, and stores what the rule changed.
func (tx *Tx) ChangeJob(ctx context.Context, id job.ID, rule func(*job.Change) error) (job.Job, error) {
	before, err := tx.Job(ctx, id)
	if err != nil {
		return job.Job{}, err
	}
	c := job.Change{Job: before, Now: tx.now()}
	c.Wake()
	if err := rule(&c); err != nil || c.Job == before {
		return before, err
	}
	c.Attend()
	if c.Stage() != before.Stage() || c.Active() != before.Active() || c.Dialogue != before.Dialogue ||
		c.Said != before.Said || c.Remote.Extended != before.Remote.Extended ||
		c.Remote.Answer != before.Remote.Answer {
		tx.rings[Work] = true
	}
	if c.Remote.Afar != before.Remote.Afar {
		tx.rings[News] = true
	}
	if err := tx.saveJob(ctx, c); err != nil || c.Parent == "" || c.WaitsForPerson() == before.WaitsForPerson() {
		return c.Job, err
	}
	return c.Job, tx.holdForChildren(ctx, c.Parent)
}

// holdForChildren records whether any child of a job waits for a person.
func (tx *Tx) holdForChildren(ctx context.Context, id job.ID) error {
	children, err := bodies[job.Job](ctx, tx.View, "SELECT body FROM jobs WHERE parent = ? AND active", id)
	if err != nil {
		return err
	}
	_, err = tx.ChangeJob(ctx, id, func(c *job.Change) error {
		c.Hold.ForChild = slices.ContainsFunc(children, job.Job.WaitsForPerson)
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// ChangeJob is [Tx.ChangeJob] in a transaction of its own.
func (r *Registry) ChangeJob(ctx context.Context, id job.ID, rule func(*Tx, *job.Change) error) (job.Job, error) {
	var j job.Job
	err := r.Update(ctx, func(tx *Tx) (err error) {
		j, err = tx.ChangeJob(ctx, id, func(c *job.Change) error { return rule(tx, c) })
		return err
	})
	return j, err
}

func (tx *Tx) saveJob(ctx context.Context, c job.Change) error {
	body, err := encode(c.Job)
	if err != nil {
		return err
	}
	const save = `UPDATE revision SET latest = latest + 1;
		UPDATE jobs SET active = ?, body = ?, revision = (SELECT latest FROM revision) WHERE id = ?`
	if _, err := tx.exec(ctx, save, c.Active(), body, c.ID); err != nil {
		return err
	}
	for _, e := range c.Events {
		body, err = encode(e)
		if err != nil {
			return err
		}
		if _, err := tx.exec(ctx, "INSERT INTO events (job, seq, body) VALUES (?, ?, ?)", c.ID, e.Seq,
			body); err != nil {
			return err
		}
		tx.rings[News] = true
	}
	return tx.keepNeedsOfJob(ctx, c)
}

// OpenChildren lists the open jobs that a job's agent submitted.
func (v View) OpenChildren(ctx context.Context, id job.ID) ([]job.ID, error) {
	return column[job.ID](ctx, v, "SELECT id FROM jobs WHERE parent = ? AND body ->> 'status' IN ('pending', "+
		"'running') ORDER BY n", id)
}

// JobsOfProcess lists the active jobs that were delivered to a process with one of these pids.
func (v View) JobsOfProcess(ctx context.Context, pids []int) ([]job.Job, error) {
	list, err := encode(pids)
	if err != nil {
		return nil, err
	}
	return bodies[job.Job](ctx, v, `SELECT body FROM jobs INDEXED BY jobs_active
		WHERE active AND body ->> '$.process.pid' IN (SELECT value FROM json_each(?))`, list)
}

// RemoveJobs forgets ended jobs, and overwrites what they held.
func (r *Registry) RemoveJobs(ctx context.Context, ids []job.ID) error {
	list, err := encode(ids)
	if err != nil {
		return err
	}
	err = r.exec(ctx, "DELETE FROM jobs WHERE NOT active AND id IN (SELECT value FROM json_each(?))", list)
	if err == nil {
		_, err = r.run(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return err
}
