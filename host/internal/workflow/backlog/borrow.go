package backlog

import (
	"context"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
)

// Borrow claims one of the backlog's checkouts as a run with some plan would, and returns it with its recipe.
func (b Backlog) Borrow(ctx context.Context, plan task.Plan, name string) (*git.Reusable, git.Recipe, error) {
	c, err := b.open(task.Run{Plan: plan}).tryClaim(ctx, name)
	return c.Reusable, c.recipe, err
}
