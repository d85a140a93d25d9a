package registry

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// AddEndedJob stores a job that ended elsewhere, under its own id and with its log. Nobody is told of it.
func (tx *Tx) AddEndedJob(ctx context.Context, c job.Change, prompt []byte) error {
	if _, err := tx.exec(ctx, "INSERT INTO jobs (id, workspace, active, body) VALUES (?, ?, 0, '')", c.ID,
		c.Workspace); err != nil {
		return err
	}
	c.Notices, c.Appeal = nil, job.Event{}
	return errors.Join(tx.saveJob(ctx, c), tx.SaveText(ctx, c.ID, Prompt, prompt))
}

// JobsSince lists a workspace's jobs that are active, or ended no earlier than the second of a time.
func (v View) JobsSince(ctx context.Context, workspace string, since time.Time) ([]job.Job, error) {
	return bodies[job.Job](ctx, v,
		"SELECT body FROM jobs WHERE workspace = ? AND (active OR body ->> 'ended' >= ?) ORDER BY n",
		workspace, since.UTC().Format("2006-01-02T15:04:05"))
}

// Milestone is a change in the status of a session or a loop.
type Milestone[Name, Status ~string] struct {
	Of     Name      `json:"of"`
	At     time.Time `json:"at"`
	From   Status    `json:"from"`
	To     Status    `json:"to"`
	Reason string    `json:"reason"`
	// Round is a loop's.
	Round int `json:"round"`
}

// SessionMilestones lists those of a workspace's sessions, oldest first.
func (v View) SessionMilestones(
	ctx context.Context, workspace string,
) ([]Milestone[session.Name, session.Status], error) {
	return bodies[Milestone[session.Name, session.Status]](ctx, v,
		"SELECT body FROM milestones WHERE workspace = ? AND loop IS NULL ORDER BY n", workspace)
}

// LoopMilestones lists those of a workspace's [View.Loops], oldest first.
func (v View) LoopMilestones(ctx context.Context, workspace string) ([]Milestone[loop.ID, loop.Status], error) {
	const query = `SELECT milestones.body FROM milestones JOIN loops ON loops.id = loop
		WHERE milestones.workspace = ? AND NOT of_task ORDER BY milestones.n`
	return bodies[Milestone[loop.ID, loop.Status]](ctx, v, query, workspace)
}
