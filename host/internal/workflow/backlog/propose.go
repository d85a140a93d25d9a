package backlog

import (
	"context"

	"mam.local/mam/host/internal/rule/task"
)

// Propose adds a task for an agent. It is held, so that nothing is done for it until the user releases it.
func (b Backlog) Propose(ctx context.Context, t task.Task, spec task.Spec) (task.Task, error) {
	t.Status, t.Detail = task.Held, "proposed by an agent"
	return b.Add(ctx, t, spec)
}
