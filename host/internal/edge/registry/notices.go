package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
)

// TakeNotices removes and returns the oldest events that the person has yet to be told of.
func (r *Registry) TakeNotices(ctx context.Context, most int) ([]job.Event, error) {
	const oldest = "SELECT n FROM notices ORDER BY n LIMIT ?"
	if waiting, err := column[int](ctx, r.View, oldest, 1); len(waiting) == 0 {
		return nil, err
	}
	var events []job.Event
	err := r.Update(ctx, func(tx *Tx) (err error) {
		events, err = bodies[job.Event](ctx, tx.View,
			"SELECT body FROM notices JOIN events USING (job, seq) ORDER BY n LIMIT ?", most)
		if err == nil {
			_, err = tx.exec(ctx, "DELETE FROM notices WHERE n IN ("+oldest+")", most)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return events, nil
}
