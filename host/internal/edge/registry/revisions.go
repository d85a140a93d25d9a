package registry

import (
	"context"
	"database/sql"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Revision rises with each change to any job.
type Revision int64

// Revision returns the latest.
func (v View) Revision(ctx context.Context) (Revision, error) {
	found, err := column[Revision](ctx, v, "SELECT latest FROM revision")
	return only(found, err, "the registry's revision", damaged)
}

// ChangedJobs lists the jobs that have changed after a revision, and returns the revision to ask with next.
func (v View) ChangedJobs(ctx context.Context, after Revision) ([]job.ID, Revision, error) {
	var changed []job.ID
	err := v.each(ctx, func(rows *sql.Rows) error {
		var id job.ID
		err := rows.Scan(&id, &after)
		changed = append(changed, id)
		return err
	}, "SELECT id, revision FROM jobs WHERE revision > ? ORDER BY revision", after)
	return changed, after, err
}

// MissingJobs lists those of some jobs that are not registered. A pruned job leaves no revision behind.
func (v View) MissingJobs(ctx context.Context, ids []job.ID) ([]job.ID, error) {
	list, err := encode(ids)
	if err != nil {
		return nil, err
	}
	return column[job.ID](ctx, v, "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM jobs)", list)
}

// ChangedIn is [View.ChangedJobs] for one queue, and returns the jobs themselves.
func (v View) ChangedIn(ctx context.Context, queue session.ID, after Revision) ([]job.Job, Revision, error) {
	latest, err := v.Revision(ctx)
	if err != nil || latest == after {
		return nil, after, err
	}
	jobs, err := bodies[job.Job](ctx, v, "SELECT body FROM jobs WHERE revision > ? AND +session = ?", after, queue)
	return jobs, latest, err
}
