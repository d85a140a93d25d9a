package core

import (
	"context"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// SettlePlan fills in what this caller's settings and checkout say of a request for a plan.
func (c *Core) SettlePlan(ctx context.Context, req *backlog.PlanRequest) error {
	repo, err := git.Open(ctx, c.Place.Checkout(), c.environ)
	if err != nil {
		return err
	}
	req.Head, err = repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if req.Agent == "" {
		picked, _, err := c.pickAgents(ctx, task.Orders{})
		if err != nil {
			return err
		}
		req.Agent = picked.Agents[0]
	}
	req.Plan, err = c.RunPlan(ctx)
	return err
}
