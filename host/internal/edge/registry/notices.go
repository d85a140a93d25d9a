package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
)

// AddNotice has the person told of an event. A job's own go with [Tx.ChangeJob], and needs with [Tx.Tell].
func (tx *Tx) AddNotice(ctx context.Context, n need.Notice) error {
	body, err := encode(n)
	if err != nil {
		return err
	}
	tx.rings[Work] = true
	_, err = tx.exec(ctx, "INSERT INTO notices (body) VALUES (?)", body)
	return err
}

// TakeNotice removes and returns the oldest of what the person has yet to be told, if there is any.
func (r *Registry) TakeNotice(ctx context.Context) (n need.Notice, taken bool, err error) {
	const oldest = "SELECT n FROM notices ORDER BY n LIMIT 1"
	if waiting, err := column[int](ctx, r.View, oldest); len(waiting) == 0 {
		return n, false, err
	}
	err = r.Update(ctx, func(tx *Tx) (err error) {
		n, taken, err = tx.oldestNotice(ctx)
		if err == nil {
			_, err = tx.exec(ctx, "DELETE FROM notices WHERE n IN ("+oldest+")")
		}
		return err
	})
	return n, taken && err == nil, err
}

func (v View) oldestNotice(ctx context.Context) (need.Notice, bool, error) {
	found, err := bodies[need.Notice](ctx, v, `SELECT coalesce(notices.body, json_object('event', json(events.body)))
		FROM notices LEFT JOIN events USING (job, seq) ORDER BY n LIMIT 1`)
	if err != nil || len(found) == 0 || found[0].Event == (job.Event{}) {
		return need.Notice{}, false, err
	}
	n := found[0]
	if n.Event.JobID == "" || n.Workspace != "" {
		return n, true, nil
	}
	j, err := v.Job(ctx, n.Event.JobID)
	return need.Notice{Notice: j.Notice(n.Event)}, true, err
}
