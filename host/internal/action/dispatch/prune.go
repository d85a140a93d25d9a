package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
)

// Prunable lists a workspace's jobs that ended before a time, and that no open job needs.
// owned are those that their owners still need.
func (d *Dispatcher) Prunable(
	ctx context.Context, workspace string, before time.Time, owned []job.ID,
) ([]job.Job, error) {
	jobs, err := d.registry.Jobs(ctx, workspace, -1)
	if err != nil {
		return nil, err
	}
	needed := map[job.ID]bool{}
	for _, id := range owned {
		needed[id] = true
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
	}), nil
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
	if err := d.registry.RemoveJobs(ctx, removed); err != nil {
		return nil, err
	}
	return removed, errors.Join(failures[:min(len(failures), 10)]...)
}
