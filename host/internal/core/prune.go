package core

import (
	"context"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow"
)

// Prunable lists this workspace's jobs that ended before a time, and that no open job or workflow needs.
func (c *Core) Prunable(ctx context.Context, before time.Time) ([]job.Job, error) {
	var needed []job.ID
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
