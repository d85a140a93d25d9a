package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
)

// AddNotice has the person told of an event that belongs to no job. A job's own go with [Tx.ChangeJob].
func (tx *Tx) AddNotice(ctx context.Context, n job.Notice) error {
	body, err := encode(n)
	if err != nil {
		return err
	}
	tx.rings[Work] = true
	_, err = tx.exec(ctx, "INSERT INTO notices (body) VALUES (?)", body)
	return err
}

// TakeNotices removes and returns the oldest of what the person has yet to be told.
func (r *Registry) TakeNotices(ctx context.Context, most int) ([]job.Notice, error) {
	const oldest = "SELECT n FROM notices ORDER BY n LIMIT ?"
	if waiting, err := column[int](ctx, r.View, oldest, 1); len(waiting) == 0 {
		return nil, err
	}
	var notices []job.Notice
	err := r.Update(ctx, func(tx *Tx) (err error) {
		notices, err = tx.notices(ctx, most)
		if err == nil {
			_, err = tx.exec(ctx, "DELETE FROM notices WHERE n IN ("+oldest+")", most)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return notices, nil
}

func (v View) notices(ctx context.Context, most int) ([]job.Notice, error) {
	notices, err := bodies[job.Notice](ctx, v, `SELECT coalesce(notices.body, json_object('event', json(events.body)))
		FROM notices LEFT JOIN events USING (job, seq) WHERE coalesce(notices.body, events.body) NOT NULL
		ORDER BY n LIMIT ?`, most)
	if err != nil {
		return nil, err
	}
	for i, n := range notices {
		if n.Event.JobID == "" {
			continue
		}
		j, err := v.Job(ctx, n.Event.JobID)
		if err != nil {
			return nil, err
		}
		notices[i] = j.Notice(n.Event)
	}
	return notices, nil
}
