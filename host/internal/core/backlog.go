package core

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/sdk"
)

// RunRequest returns this caller's request for a run of the backlog.
func (c *Core) RunRequest(asked task.Orders) backlog.Request {
	return backlog.Request{
		Asked:  asked,
		Settle: func(ctx context.Context) (backlog.Setting, error) { return c.settleRun(ctx, asked) },
	}
}

// settleRun fills in all that a caller did not ask for.
func (c *Core) settleRun(ctx context.Context, o task.Orders) (s backlog.Setting, err error) {
	cfg := c.Config
	repo, err := git.Open(ctx, c.Place.Checkout(), c.environ)
	if err == nil {
		err = c.Unallowed()
	}
	if err != nil {
		return s, err
	}
	if !o.NoGate {
		o.GateIsSetting, o.Gate = o.Gate == "", cmp.Or(o.Gate, cfg.Validate)
	}
	o.Permissions = cmp.Or(o.Permissions, sdk.Permissions(cfg.Permissions))
	o.Into, o.Parallel = cmp.Or(o.Into, task.DefaultBranch), cmp.Or(o.Parallel, 1)
	o.MaxRounds = cmp.Or(o.MaxRounds, loop.DefaultRounds)
	o.TaskTokens, o.RunTokens = cmp.Or(o.TaskTokens, cfg.TaskTokens), cmp.Or(o.RunTokens, cfg.RunTokens)
	if err := o.Check(); err != nil {
		return s, err
	}
	s.Orders, s.Picked, err = c.pickAgents(ctx, o)
	if err != nil {
		return s, err
	}
	s.Branch, err = repo.Branch(ctx)
	if err != nil {
		return s, err
	}
	s.Broker, s.GitRemote = cfg.Broker, cfg.GitRemote
	s.Plan, err = c.RunPlan(ctx)
	return s, err
}

// SettleLanding brings an ended run up to today's settings, so that a landing runs only what is allowed now.
func (c *Core) SettleLanding(ctx context.Context, run task.Run) (_ task.Run, err error) {
	if err := c.Unallowed(); err != nil {
		return run, err
	}
	if run.Orders.GateIsSetting {
		run.Orders.Gate = c.Config.Validate
	}
	if run.Orders.Gate == "" && !run.Orders.NoGate {
		return run, errors.New("the gate of the last run is no longer set: name one with --validate")
	}
	run.Plan, err = c.RunPlan(ctx)
	return run, err
}

// RunPlan returns how this caller's settings have checkouts prepared, and jobs done in them.
func (c *Core) RunPlan(ctx context.Context) (task.Plan, error) {
	// The main checkout outlasts the linked one in which this command may run.
	home, err := git.Open(ctx, c.Place.Home(), c.environ)
	if err != nil {
		return task.Plan{}, err
	}
	return c.planIn(home.Dir, c.Place.Workspace)
}

func (c *Core) planIn(home, workspace string) (task.Plan, error) {
	cfg := c.Config
	shelf, err := backlog.Shelf(cfg.Paths.State, workspace)
	return task.Plan{
		Home: home, Shelf: shelf, Terms: c.Terms(job.Terms{}), GateTimeout: cfg.ValidateTimeout,
		Setup: loop.Setup(launch.Setup(cfg, c.environ)), Teardown: cfg.WorktreeTeardown, Inputs: cfg.WorktreeInputs,
		Protected: slices.Concat(cfg.Protected, []string{config.WorkspaceFile, ".worktreeinclude"}),
		FirstPort: cfg.FirstPort,
	}, err
}

// pickAgents chooses among the installed agents where the caller has named none, and returns those that it has added.
func (c *Core) pickAgents(ctx context.Context, o task.Orders) (_ task.Orders, picked []string, err error) {
	named := slices.Concat(o.Agents, o.Reviewers)
	toy := func(agent string) bool { return c.Config.Agent(agent).Plugin == config.ExamplePlugin }
	// Whoever tries the toy agent means to spend nothing, and whoever does not wants no review by it.
	if len(o.Agents) == 0 || len(o.Reviewers) == 0 && len(o.Agents) == 1 {
		picked = slices.DeleteFunc(team.Installed(ctx, c.Plugins, c.Config, c.environ), func(agent string) bool {
			return len(named) > 0 && (toy(agent) || toy(named[0])) || slices.Contains(named, agent)
		})
	}
	// The user's own entries count only where there is nothing else, since one may be a second account.
	if nothingElse := len(picked) == 0 || toy(picked[0]); nothingElse && len(named) == 0 && len(c.Config.Agents) > 0 {
		picked = slices.Sorted(maps.Keys(c.Config.Agents))
	}
	if len(o.Agents) == 0 {
		o.Agents = slices.Concat(picked, o.Reviewers)
		if len(o.Reviewers) == 0 {
			o.Reviewers = picked
		}
	} else if len(o.Reviewers) == 0 {
		o.Reviewers = slices.Concat(o.Agents, picked)
	}
	if len(o.Agents) == 0 {
		return o, nil, errors.New("no agent is installed: `mam plugin list` shows those that mam knows; " +
			"put one on PATH, or name one of your own with --agent")
	}
	return o, picked, nil
}
