package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// Attempts returns the loops of a task that are still kept, oldest first. Each retry and each rework has its own.
func (v View) Attempts(ctx context.Context, workspace string, id task.ID) ([]loop.Loop, error) {
	const query = "SELECT body FROM loops WHERE workspace = ? AND of_task = 1 AND body ->> 'task' = ? ORDER BY n"
	return bodies[loop.Loop](ctx, v, query, workspace, id.String())
}
