package mcp

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

// newestJobs is enough for an agent to find a job whose id it has lost.
const newestJobs = 10

// statusTool tells how one workspace stands.
type statusTool struct {
	workspace string
	registry  *registry.Registry
	sessions  *launch.Launcher
	log       hclog.Logger
}

func statusToolOf(c *core.Core) statusTool {
	return statusTool{workspace: c.Place.Workspace, registry: c.Registry, sessions: c.Sessions, log: c.Log}
}

func (t statusTool) status(ctx context.Context, _ struct{}) (view.Team, error) {
	sessions, err := t.registry.Sessions(ctx, t.workspace)
	if err != nil {
		return view.Team{}, err
	}
	// A night's tasks leave hundreds of these, which would fill the agent's context.
	sessions = slices.DeleteFunc(sessions, func(s session.Session) bool { return s.Finished() && s.OfBacklog() })
	standings, err := t.sessions.LookAt(ctx, t.workspace, sessions)
	if err != nil {
		return view.Team{}, err
	}
	if err := t.sessions.Follow(ctx, standings); err != nil {
		t.log.Warn(err.Error())
	}
	jobs, jobsErr := t.registry.Jobs(ctx, t.workspace, newestJobs)
	loops, loopsErr := t.registry.OpenLoops(ctx, t.workspace)
	return view.Team{
		Sessions: view.All(standings, view.OfStanding), Jobs: view.All(jobs, view.OfJob),
		Loops: view.All(loops, view.OfLoop),
	}, errors.Join(jobsErr, loopsErr)
}
