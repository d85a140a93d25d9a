package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
)

// Note logs something that the host has to say about a loop or a session, and returns the event.
func (tx *Tx) Note(ctx context.Context, workspace string, owner job.Owner, detail string) (job.Event, error) {
	return tx.logOwned(ctx, workspace, owner, job.Progress, detail)
}

func (tx *Tx) logOwned(
	ctx context.Context, workspace string, owner job.Owner, kind job.Kind, detail string,
) (job.Event, error) {
	const count = "SELECT count(*) FROM owned_events WHERE workspace = ? AND kind = ? AND owner = ?"
	earlier, err := column[int](ctx, tx.View, count, workspace, owner.Kind, owner.ID)
	if err != nil {
		return job.Event{}, err
	}
	e := job.Event{
		SchemaVersion: job.SchemaVersion, Seq: earlier[0] + 1, Kind: kind,
		Timestamp: tx.now().Wall, Detail: detail, Data: job.Data{Source: job.ByHost},
	}
	body, err := encode(job.OwnedEvent{Event: e, Owner: owner})
	if err != nil {
		return job.Event{}, err
	}
	tx.rings[News] = true
	const add = "INSERT INTO owned_events (workspace, kind, owner, body) VALUES (?, ?, ?, ?)"
	_, err = tx.exec(ctx, add, workspace, owner.Kind, owner.ID, body)
	return e, err
}

// OwnedEvents lists a workspace's events that belong to no job, oldest first.
func (v View) OwnedEvents(ctx context.Context, workspace string) ([]job.OwnedEvent, error) {
	return bodies[job.OwnedEvent](ctx, v, "SELECT body FROM owned_events WHERE workspace = ? ORDER BY n", workspace)
}
