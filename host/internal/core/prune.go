package core

import (
	"cmp"
	"context"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/clean"
)

// Cleaner returns what removes this workspace's finished things.
func (c *Core) Cleaner() clean.Cleaner {
	return clean.Cleaner{
		Registry: c.Registry, Place: c.Place, Backlog: c.Backlog, Jobs: c.Jobs, Purger: c.Purger,
		Prunable: c.Prunable, Settings: c.RunPlan, Unallowed: cmp.Or(c.Unsettled, c.Unallowed()),
	}
}

// Prunable lists this workspace's jobs that ended before a time, and that no open job or workflow needs.
func (c *Core) Prunable(ctx context.Context, before time.Time) ([]job.Job, error) {
	steps, err := c.Registry.OpenStepsIn(ctx, c.Place.Workspace)
	if err != nil {
		return nil, err
	}
	var needed []job.ID
	for _, m := range steps {
		needed = append(needed, m.Job)
	}
	for _, w := range c.workflows {
		if holder, ok := w.(workflow.Holder); ok {
			held, err := holder.Needed(ctx, c.Place.Workspace)
			if err != nil {
				return nil, err
			}
			needed = append(needed, held...)
		}
	}
	return c.Jobs.Prunable(ctx, c.Place.Workspace, before, needed)
}
