package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// Identity returns the name that tells this registry from every other.
func (v View) Identity(ctx context.Context) (string, error) {
	found, err := column[string](ctx, v, "SELECT id FROM identity")
	return only(found, err, "the registry's identity", damaged)
}

// SaveBroker stores a broker's settings for the supervisor, and returns their key.
func (tx *Tx) SaveBroker(ctx context.Context, b config.Broker) (string, error) {
	body, err := encode(b)
	if err != nil {
		return "", err
	}
	key := fmt.Sprintf("%.8x", sha256.Sum256([]byte(body)))
	tx.rings[Work] = true
	_, err = tx.exec(ctx, "INSERT OR IGNORE INTO brokers (key, body) VALUES (?, ?)", key, body)
	return key, err
}

// Broker returns stored settings.
func (v View) Broker(ctx context.Context, key string) (config.Broker, error) {
	found, err := bodies[config.Broker](ctx, v, "SELECT body FROM brokers WHERE key = ?", key)
	return only(found, err, "the job's broker", "submit the job again")
}

// Brokers lists the keys of the stored settings.
func (v View) Brokers(ctx context.Context) ([]string, error) {
	return column[string](ctx, v, "SELECT key FROM brokers")
}

// ForgetBroker removes a broker's settings, with their secrets, unless a job or a run still needs them.
func (r *Registry) ForgetBroker(ctx context.Context, key string) error {
	return r.Update(ctx, func(tx *Tx) error {
		runs, err := tx.RunsThrough(ctx, key)
		if err != nil || len(runs) > 0 {
			return err
		}
		_, err = tx.exec(ctx, `DELETE FROM brokers WHERE key = ?1 AND NOT EXISTS (
			SELECT 1 FROM jobs INDEXED BY jobs_active WHERE active AND body ->> '$.remote.broker' = ?1)`, key)
		return err
	})
}

// RemoteJobs lists the active jobs that go through a broker, in order, but for those of leases.
func (v View) RemoteJobs(ctx context.Context, broker string) ([]job.Job, error) {
	return bodies[job.Job](ctx, v, `SELECT body FROM jobs INDEXED BY jobs_active
		WHERE active AND session IS NULL AND body ->> '$.remote.broker' = ? ORDER BY n`, broker)
}

// Mirror is a worker's record of a job from another machine.
type Mirror struct {
	Origin string `json:"origin"`
	ID     job.ID `json:"id"`
	Worker string `json:"worker"`
	// Job is the local one. There is none if Refusal is set.
	Job     job.ID `json:"job,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Stamp is the origin's time on its latest order. An order that is no later is a replay.
	Stamp    int64         `json:"stamp"`
	Extended time.Duration `json:"extended,omitempty"`
	Replies  int           `json:"replies,omitempty"`
	// Step is set for a lease. It has a Job only once its agent is ready.
	Step fleet.Step `json:"step,omitzero"`
}

// Mirror finds a mirror.
func (v View) Mirror(ctx context.Context, origin string, id job.ID) (Mirror, error) {
	found, err := bodies[Mirror](ctx, v, "SELECT body FROM mirrors WHERE origin = ? AND id = ?", origin, id)
	return only(found, err, "the mirror of job "+string(id), "it was never dispatched here")
}

// OpenSteps lists a worker's mirrors whose steps are not done, oldest first.
func (v View) OpenSteps(ctx context.Context, worker string) ([]Mirror, error) {
	return bodies[Mirror](ctx, v, `SELECT body FROM mirrors INDEXED BY mirrors_with_open_steps
		WHERE body ->> 'worker' = ? AND body -> 'step' NOT NULL AND body -> '$.step.done' IS NULL
		ORDER BY julianday(body ->> '$.step.taken')`, worker)
}

// OpenStepsIn lists the mirrors of all workers whose steps are not done, and have their work in a clone.
func (v View) OpenStepsIn(ctx context.Context, workspace string) ([]Mirror, error) {
	return bodies[Mirror](ctx, v, `SELECT body FROM mirrors INDEXED BY mirrors_with_open_steps
		WHERE body -> 'step' NOT NULL AND body -> '$.step.done' IS NULL AND body ->> '$.step.clone' = ?`, workspace)
}

// ChangeMirror reads, changes and stores a mirror.
func (r *Registry) ChangeMirror(ctx context.Context, m Mirror, change func(*Tx, *Mirror) error) (Mirror, error) {
	err := r.Update(ctx, func(tx *Tx) (err error) {
		m, err = tx.Mirror(ctx, m.Origin, m.ID)
		if err == nil {
			err = change(tx, &m)
		}
		if err != nil {
			return err
		}
		return tx.SaveMirror(ctx, m)
	})
	return m, err
}

// OpenMirrors lists a worker's mirrors whose jobs are active, but for those of steps.
func (v View) OpenMirrors(ctx context.Context, worker string) ([]Mirror, error) {
	return bodies[Mirror](ctx, v,
		`SELECT mirrors.body FROM jobs INDEXED BY jobs_active JOIN mirrors ON mirrors.job = jobs.id
		WHERE active AND mirrors.body ->> 'worker' = ? AND mirrors.body -> 'step' IS NULL ORDER BY n`, worker)
}

// SaveMirror stores a mirror.
func (tx *Tx) SaveMirror(ctx context.Context, m Mirror) error {
	body, err := encode(m)
	if m.Step.Lease.Held() {
		tx.rings[News] = true
	}
	if err == nil {
		_, err = tx.exec(ctx, "INSERT OR REPLACE INTO mirrors (origin, id, job, body) VALUES (?, ?, ?, ?)", m.Origin,
			m.ID, m.Job, body)
	}
	return err
}

// WorkerFence keeps a second worker of that name off this registry.
func WorkerFence(name string) FenceKey { return FenceKey("worker/" + name) }
