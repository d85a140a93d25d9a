package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/sdk"
)

// Worker returns a worker that serves this caller's workspace. What does its jobs and its steps is still to be set.
func (c *Core) Worker(name string) *remote.Worker {
	return &remote.Worker{
		Registry: c.Registry, Jobs: c.Jobs, Dial: remote.DialMQTT, Log: c.Log, Mam: c.Mam, Name: name,
		Broker: c.Config.Broker.WithKey(c.Config.WorkerKey), Folder: c.Place.Folder, Request: c.Request,
		Supervise: c.Supervisor.Ensure,
	}
}

// Workshop returns what does a worker's steps, and the workspace of its clone. That one's settings fill in all that
// the orders leave open.
func (c *Core) Workshop(
	ctx context.Context, name string, o task.Orders, req backlog.Request,
) (_ remote.Steps, workspace string, err error) {
	c, err = c.Afresh(ctx)
	if err != nil {
		return nil, "", err
	}
	cfg := c.Config
	err = c.Unallowed()
	if cfg.GitRemote == "" {
		err = errors.Join(err, backlog.ErrNoGitRemote)
	}
	for _, agent := range o.Agents {
		if task.IsWorker(agent) {
			err = errors.Join(err, fmt.Errorf("a worker passes no step on to %s: name an agent of this machine", agent))
		}
	}
	if err != nil {
		return nil, "", err
	}
	clone, err := c.workersClone(ctx, name)
	if err != nil {
		return nil, "", err
	}
	o.Gate, o.Parallel = cmp.Or(o.Gate, cfg.Validate), cmp.Or(o.Parallel, 1)
	o.Permissions = cmp.Or(o.Permissions, sdk.Permissions(cfg.Permissions), sdk.PermissionsAsk)
	plan, err := c.planIn(clone.Home(), clone.Workspace)
	plan.GitRemote = cfg.GitRemote
	shop := c.Backlog
	shop.Workspace = clone.Workspace
	return shop.Workshop(name, task.Run{Orders: o, Plan: plan}, req, c.answerNeed), clone.Workspace, err
}

func (c *Core) answerNeed(ctx context.Context, id need.ID, answer string) error {
	_, _, err := c.Inbox().Answer(ctx, id, answer)
	return err
}

// workersClone returns the repository that the caller is in, or else one in the state folder.
func (c *Core) workersClone(ctx context.Context, name string) (git.Place, error) {
	if _, err := git.Version(ctx, c.environ); err != nil || c.Place.InRepository() {
		return c.Place, err
	}
	own, err := git.Init(ctx, filepath.Join(c.Config.Paths.State, "clones", name), c.environ)
	if err != nil {
		return git.Place{}, err
	}
	return git.Locate(own.Dir)
}
