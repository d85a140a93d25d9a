package dispatch

import (
	"context"
	"fmt"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Say steers a job with a note, which is also kept for the later steps of its loop or task.
func (d *Dispatcher) Say(ctx context.Context, j job.Job, note string) (job.Job, error) {
	j, err := d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		if err := c.Say(note); err != nil || loop.Of(c.Owner) == "" {
			return err
		}
		return tx.KeepNote(ctx, loop.Of(c.Owner), note)
	})
	if err != nil {
		return j, err
	}
	// The agent may have reported before the note reached its mailbox.
	j, err = d.Collect(ctx, j)
	if stage := j.Stage(); err == nil && j.Unheard() > 0 && stage != job.Queued && stage != job.Working {
		err = fmt.Errorf("that came too late: the agent of job %s had just finished. See `mam job show %[1]s`", j.ID)
	}
	return j, err
}
