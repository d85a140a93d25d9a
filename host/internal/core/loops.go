package core

import (
	"context"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

// StartLoop starts a loop in this caller's workspace, with sessions as its team and the creator's as its checkout.
// It fills those in, and the set-up. It returns warnings too.
func (c *Core) StartLoop(ctx context.Context, choice team.Choice, req review.Request) (loop.Loop, []string, error) {
	if err := loop.CheckTask(req.Task); err != nil {
		return loop.Loop{}, nil, err
	}
	lineup, err := c.Roster.Pick(ctx, c.Place, choice)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	req.Workspace, req.Home = c.Place.Workspace, c.Place.Home()
	req.Team, req.Folder = lineup.Team, lineup.Folder
	req.Setup = launch.Setup(c.Config, c.environ)
	l, warnings, err := c.Loops.Start(ctx, req)
	return l, append(warnings, lineup.Warnings...), err
}
