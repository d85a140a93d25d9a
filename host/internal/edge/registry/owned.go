package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// Note logs something that the host has to say about a loop or a session, and returns the event.
func (tx *Tx) Note(ctx context.Context, workspace string, owner job.Owner, detail string) (job.Event, error) {
	return tx.logOwned(ctx, workspace, owner, job.Progress, detail, task.Mark{})
}

// Mark is Note for an event of a backlog that also has a place on its timeline.
func (tx *Tx) Mark(ctx context.Context, workspace string, owner job.Owner, detail string, mark task.Mark) error {
	_, err := tx.logOwned(ctx, workspace, owner, job.Progress, detail, mark)
	return err
}

func (tx *Tx) logOwned(
	ctx context.Context, workspace string, owner job.Owner, kind job.Kind, detail string, mark task.Mark,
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
	body, err := encode(task.Marked{OwnedEvent: job.OwnedEvent{Event: e, Owner: owner}, Mark: mark})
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

// Marks lists those that are on the backlog's timeline.
func (v View) Marks(ctx context.Context, workspace string) ([]task.Marked, error) {
	const query = "SELECT body FROM owned_events WHERE workspace = ? AND kind = ? " +
		"AND body -> 'mark' NOT NULL ORDER BY n"
	return bodies[task.Marked](ctx, v, query, workspace, job.OfTask)
}
