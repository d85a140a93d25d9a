// Package core wires mam's parts together for one process, so that every front end runs the same code.
package core

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

// Core is mam, opened for one caller.
type Core struct {
	// Config has what the workspace proposes only after Connect, and only if the user has allowed it.
	Config config.Config
	// Unsettled is why the workspace's file is left out of Config. Any agent can break that
	// file, so it must not keep a person from watching and ending work. New work is refused.
	Unsettled error
	// Place is empty for the supervisor, which serves every workspace.
	Place git.Place
	// Mam is the path of this program that an upgrade keeps.
	Mam     string
	Log     hclog.Logger
	Plugins *adapter.Pool
	// Urgent is set for a short command that has to work on a full disk, even if that keeps others waiting.
	Urgent bool

	// The rest is set by Connect.
	Registry   *registry.Registry
	Console    *pane.Console
	Jobs       *dispatch.Dispatcher
	Sessions   *launch.Launcher
	Purger     *purge.Purger
	Loops      review.Driver
	Roster     team.Roster
	Backlog    backlog.Backlog
	Supervisor supervisor.Waiter

	environ   []string
	unallowed error
	workflows []workflow.Workflow
}

// New reads the settings. It opens no registry and starts no process.
func New(environ []string, place git.Place, log io.Writer) (*Core, error) {
	holder, home := place.HolderAndHome(config.WorkspaceFile)
	cfg, unsettled := config.Load(environ, holder, home)
	var err error
	if unsettled != nil {
		cfg, err = config.Load(environ, "")
		if err != nil {
			return nil, err
		}
	}
	mam, file, err := findProgram()
	if err != nil {
		return nil, err
	}
	c := &Core{Config: cfg, Unsettled: unsettled, Place: place, Mam: mam, environ: environ}
	c.Log = hclog.New(&hclog.LoggerOptions{
		Name: "mam", Output: log, Level: hclog.LevelFromString(string(cfg.LogLevel)),
		DisableTime: place.Workspace != "",
	})
	c.Plugins = adapter.NewPool(adapter.Options{
		Dirs: []string{cfg.Paths.Plugins, filepath.Dir(file)}, Program: mam,
		CacheDir: filepath.Join(cfg.Paths.State, "cache"), SystemTemp: cfg.SystemTemp, Log: c.Log.Named("plugin"),
	})
	return c, nil
}

// Connect opens the registry, unless it is open.
func (c *Core) Connect(ctx context.Context) (err error) {
	if c.Registry != nil {
		return nil
	}
	c.Registry, err = registry.Open(ctx, c.Config.Paths.State)
	if registry.Full(err) && c.Urgent {
		c.Registry, err = registry.OpenAlone(ctx, c.Config.Paths.State)
	}
	if err != nil {
		return err
	}
	if err := c.enterWorkspace(ctx); err != nil {
		err = errors.Join(err, c.Registry.Close())
		c.Registry = nil
		return err
	}
	c.wire()
	if c.Registry.Fresh() {
		if fault := c.Registry.CheckLocal(); fault != nil {
			c.Log.Warn(fault.Error())
		}
	}
	if c.replacesSupervisor() {
		return c.Supervisor.Ensure(ctx)
	}
	return nil
}

// replacesSupervisor reports whether the supervisor has to go before this command's work, and not only after it.
func (c *Core) replacesSupervisor() bool {
	if c.Registry.Migrated() {
		return true // the older supervisor is shut out from now on, and this command may run for long
	}
	if c.Place.Workspace == "" {
		return false
	}
	// It would take up a job as soon as that is stored, and run it under its own limits.
	holder, running := c.Supervisor.Running()
	return running && holder.Outdone(c.Mam)
}

func (c *Core) enterWorkspace(ctx context.Context) error {
	if c.Place.Workspace == "" {
		return nil
	}
	if err := c.Registry.Rehome(ctx, c.Place.Workspace, c.Place.Formerly); err != nil {
		return err
	}
	return c.weighProposal(ctx)
}

// login is the part of the caller's environment that may outlast it, in a process or on disk.
func (c *Core) login() []string {
	return slices.Concat(keeper.ServerEnviron(c.environ), config.Environ(c.environ).ForSupervisor(),
		git.Variables(c.environ))
}

// Close leaves a supervisor behind if any job is open, and releases everything.
func (c *Core) Close(ctx context.Context) error {
	c.Plugins.Close()
	if c.Registry == nil {
		return nil
	}
	var err error
	if c.Place.Workspace != "" {
		err = c.Supervisor.Ensure(context.WithoutCancel(ctx))
	}
	return errors.Join(err, c.Registry.Close())
}
