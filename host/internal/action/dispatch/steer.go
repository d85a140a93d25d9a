package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

// Extend gives a job more time on a person's word.
func (d *Dispatcher) Extend(ctx context.Context, j job.Job, by time.Duration) (job.Job, error) {
	return d.change(ctx, j, func(_ *registry.Tx, c *job.Change) error { return c.Extend(by) })
}

// Reply answers a job's question. The supervisor points the agent at the answer once it is idle.
func (d *Dispatcher) Reply(ctx context.Context, j job.Job, answer []byte) (job.Job, error) {
	if err := job.CheckPrompt(answer); err != nil {
		return j, fmt.Errorf("the reply cannot be sent: %w", err)
	}
	j, err := d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		if err := c.Reply(text.Line(string(answer[:min(len(answer), job.MaxDetail)]), 1000)); err != nil {
			return err
		}
		return tx.SaveText(ctx, c.ID, registry.Reply, answer)
	})
	if err != nil || j.Route() == job.ToRemote {
		return j, err
	}
	return j, d.leaveReply(ctx, j)
}

func (d *Dispatcher) leaveReply(ctx context.Context, j job.Job) error {
	answer, err := d.Registry.Text(ctx, j.ID, registry.Reply)
	if err != nil {
		return err
	}
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Leave(j.ReplyFile(), answer)
}

// Prunable lists a workspace's jobs that ended before a time, and that no open job or loop needs.
func (d *Dispatcher) Prunable(ctx context.Context, workspace string, before time.Time) ([]job.Job, error) {
	jobs, err := d.Registry.Jobs(ctx, workspace, -1)
	if err != nil {
		return nil, err
	}
	loops, err := d.Registry.OpenLoops(ctx, workspace)
	needed := map[job.ID]bool{}
	for _, l := range loops {
		for _, s := range l.Steps {
			needed[s.Job] = true
		}
	}
	// A child comes after its parent.
	for _, j := range slices.Backward(jobs) {
		if j.Active() || needed[j.ID] {
			needed[j.ID], needed[j.Parent] = true, true
		}
	}
	delete(needed, "")
	return slices.DeleteFunc(jobs, func(j job.Job) bool {
		return needed[j.ID] || needed[j.Parent] || !j.Ended.Before(before)
	}), err
}

// Prune removes jobs with their mailboxes, and returns those that it removed.
// A job whose mailbox cannot be removed stays, so that the prune can be run again.
func (d *Dispatcher) Prune(ctx context.Context, jobs []job.Job) ([]job.ID, error) {
	removed := []job.ID{}
	var failures []error
	for _, j := range jobs {
		if err := mailbox.Remove(j); err != nil {
			failures = append(failures, fmt.Errorf("job %s is kept: %w", j.ID, err))
		} else {
			removed = append(removed, j.ID)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if err := d.Registry.RemoveJobs(ctx, removed); err != nil {
		return nil, err
	}
	return removed, errors.Join(failures[:min(len(failures), 10)]...)
}
