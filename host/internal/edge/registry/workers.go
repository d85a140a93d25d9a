package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Keys has that of each enrolled worker, by its name. One that is revoked is empty.
type Keys map[string]config.Secret

// For returns the key that signs a worker's messages, which is the shared one only if it was never enrolled.
func (k Keys) For(worker string, shared config.Secret) config.Secret {
	if own, enrolled := k[worker]; enrolled {
		return own
	}
	return shared
}

// Revoked reports whether a worker has been enrolled, and has no key now.
func (k Keys) Revoked(worker string) bool {
	own, enrolled := k[worker]
	return enrolled && own == ""
}

// CheckUnrevoked is Revoked as an error.
func (k Keys) CheckUnrevoked(worker string) error {
	if !k.Revoked(worker) {
		return nil
	}
	return fmt.Errorf("the key of %s is revoked: do without it, or give it a new one with `mam worker enrol %[1]s`",
		worker)
}

// Reach returns the settings with which an origin speaks to one worker, or says what they lack.
func (k Keys) Reach(b config.Broker, worker string) (config.Broker, error) {
	if err := k.CheckUnrevoked(worker); err != nil {
		return b, err
	}
	b.Key = k.For(worker, b.Key)
	if b.Key == "" && len(k) > 0 {
		return b, fmt.Errorf("%s is not enrolled, and MAM_REMOTE_KEY is not set: `mam worker list` has those that are",
			worker)
	}
	return b, b.Check()
}

// Keys reads them all.
func (v View) Keys(ctx context.Context) (Keys, error) {
	keys := Keys{}
	return keys, v.each(ctx, func(rows *sql.Rows) error {
		var name, key string
		err := rows.Scan(&name, &key)
		keys[name] = config.Secret(key)
		return err
	}, "SELECT name, key FROM worker_keys")
}

// SaveKey enrols a worker in place of any earlier key, or with an empty one revokes it.
func (r *Registry) SaveKey(ctx context.Context, worker string, key config.Secret) error {
	defer r.Ring(Work)
	return r.exec(ctx, "REPLACE INTO worker_keys (name, key) VALUES (?, ?)", worker, string(key))
}

// ForgetWorker removes all that is known of one, so that the shared key holds for its name again.
func (r *Registry) ForgetWorker(ctx context.Context, worker string) error {
	defer r.Ring(Work)
	return r.exec(ctx, "DELETE FROM worker_keys WHERE name = ?; DELETE FROM workers WHERE name = ?", worker, worker)
}

// Workers returns those that runs have asked for, by name.
func (v View) Workers(ctx context.Context) (map[string]fleet.Worker, error) {
	found, err := bodies[fleet.Worker](ctx, v, "SELECT body FROM workers")
	workers := make(map[string]fleet.Worker, len(found))
	for _, w := range found {
		workers[w.Name] = w
	}
	return workers, err
}

// Worker returns one, which has only its name if it has never been heard.
func (v View) Worker(ctx context.Context, name string) (fleet.Worker, error) {
	found, err := bodies[fleet.Worker](ctx, v, "SELECT body FROM workers WHERE name = ?", name)
	return append(found, fleet.Worker{Name: name})[0], err
}

// SaveWorker stores what is known of one.
func (tx *Tx) SaveWorker(ctx context.Context, w fleet.Worker) error {
	body, err := encode(w)
	if err == nil {
		tx.rings[News] = true
		_, err = tx.exec(ctx, "REPLACE INTO workers (name, body) VALUES (?, ?)", w.Name, body)
	}
	return err
}

// LeaseQueue holds the jobs of all leases. They do not wait for each other: it only spares each a minder of its own,
// since their clocks are kept where their heartbeats arrive. It is below every other queue.
const LeaseQueue session.ID = -1 << 52

// RunsThrough lists the open runs whose workers are reached through a broker.
func (v View) RunsThrough(ctx context.Context, broker string) ([]task.Run, error) {
	const query = "SELECT body -> 'run' FROM backlogs WHERE body ->> '$.run.plan.broker' = ?"
	runs, err := bodies[task.Run](ctx, v, query, broker)
	return slices.DeleteFunc(runs, func(r task.Run) bool { return !r.Open(proc.Gone) && !r.Open(r.Owner.Life()) }), err
}

// Outcome returns how a lease's job has come out, and whether its worker has said that in time.
func (v View) Outcome(ctx context.Context, id job.ID) (o fleet.Outcome, sent bool, err error) {
	body, err := v.Text(ctx, id, outcome)
	if err != nil || body == nil {
		return o, false, err
	}
	return o, true, json.Unmarshal(body, &o)
}

// SaveOutcome stores that.
func (tx *Tx) SaveOutcome(ctx context.Context, id job.ID, o fleet.Outcome) error {
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	tx.rings[News] = true
	return tx.SaveText(ctx, id, outcome, body)
}

// Leases lists the refs that a workspace's tasks need on the git remote.
func (v View) Leases(ctx context.Context, workspace string) ([]string, error) {
	const query = "SELECT body ->> '$.seat.lease' AS lease FROM tasks WHERE workspace = ? AND lease NOT NULL"
	return column[string](ctx, v, query, workspace)
}
