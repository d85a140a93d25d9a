package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/task"
)

// TaskReworks returns all that the user has asked for on seeing a task's work, oldest first.
func (v View) TaskReworks(ctx context.Context, workspace string, id task.ID) ([]task.Rework, error) {
	return taskColumn[[]task.Rework](ctx, v, "reworks", workspace, id)
}

// SaveTaskReworks replaces them.
func (tx *Tx) SaveTaskReworks(ctx context.Context, t task.Task, reworks []task.Rework) error {
	return saveTaskColumn(ctx, tx, "reworks", t, reworks)
}
