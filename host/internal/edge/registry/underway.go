package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/task"
)

// Running lists the workspaces whose run is recorded as under way.
func (v View) Running(ctx context.Context) ([]string, error) {
	return column[string](ctx, v, "SELECT workspace FROM backlogs WHERE body ->> '$.run.stage' = ?", task.Running)
}

// AnyKeepsAwake reports whether the terms of any active job or loop ask that the machine be kept awake.
func (v View) AnyKeepsAwake(ctx context.Context) (bool, error) {
	const asks = "active AND body ->> '$.terms.keep_awake'"
	found, err := column[int](ctx, v, "SELECT 1 FROM jobs INDEXED BY jobs_active WHERE "+asks+
		" UNION ALL SELECT 1 FROM loops INDEXED BY loops_active WHERE "+asks+" LIMIT 1")
	return len(found) > 0, err
}
