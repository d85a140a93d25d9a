package core

import (
	"context"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox/watch"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/recovery"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/host/internal/workflow/reset"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

// wire hands each part what it uses. A new route or workflow is listed here.
func (c *Core) wire() {
	lasting := c.login()
	c.Console = pane.NewConsole(c.Registry, c.Plugins)
	c.Jobs = dispatch.New(dispatch.Options{
		Registry: c.Registry, Panes: c.Console, Log: c.Log, Mam: c.Mam, Environ: lasting,
	})
	c.Jobs.AddRoute(job.ToCommand, remote.ToCommand{Jobs: c.Jobs})
	c.Jobs.AddRoute(job.ToRemote, remote.ToWorker{
		Registry: c.Registry, Jobs: c.Jobs, Broker: c.Config.Broker, Dial: remote.DialMQTT, Log: c.Log,
	})
	c.Sessions = &launch.Launcher{
		Registry: c.Registry, Panes: c.Console, Plugins: c.Plugins, Abandon: c.Jobs.Abandon,
		Config: c.Config, Log: c.Log, Mam: c.Mam, Caller: c.environ,
	}
	c.Purger = &purge.Purger{
		Registry: c.Registry, Console: c.Console, Plugins: c.Plugins, Config: c.Config, Environ: c.environ, Log: c.Log,
	}
	c.Roster = team.Roster{Registry: c.Registry, Environ: lasting}
	c.Loops = review.Driver{Registry: c.Registry, Jobs: c.Jobs, Desk: c.Roster.Desk, Environ: lasting}
	c.workflows = []workflow.Workflow{
		c.Loops,
		remote.Origin{Registry: c.Registry, Jobs: c.Jobs, Dial: remote.DialMQTT, Log: c.Log},
	}
	c.Supervisor = supervisor.Waiter{
		Starter:  supervisor.Spawner{Registry: c.Registry, Workflows: c.workflows, Mam: c.Mam, Environ: lasting},
		Registry: c.Registry, Jobs: c.Jobs, Log: c.Log,
	}
	c.Backlog = backlog.Backlog{
		Registry: c.Registry, Workspace: c.Place.Workspace, Rounds: c.Loops, Jobs: c.Jobs, Sessions: c.Sessions,
		Supervise: c.Supervisor.Ensure, Log: c.Log, Mam: c.Mam, Environ: git.Unaimed(c.environ),
	}
}

// Supervise makes this process the supervisor, unless another is, until there is no more work.
func (c *Core) Supervise(ctx context.Context) error {
	mail := watch.New(c.Log)
	defer mail.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		if err := supervisor.StayAwake(ctx, c.Registry); err != nil {
			c.Log.Warn(err.Error())
		}
	}()
	announcer := dispatch.Announcer{Registry: c.Registry, Show: c.Console.Notify, Environ: c.login(), Log: c.Log}
	return supervisor.Supervisor{
		Registry: c.Registry, Jobs: c.Jobs, Workflows: c.workflows, Announce: announcer.Announce,
		Listen: func(id job.ID, wake chan<- struct{}) supervisor.Ear { return c.Console.Ear(id, wake) },
		Mail:   mail, Log: c.Log, Mam: c.Mam,
	}.Run(ctx)
}

// Runner returns what does one job of a worker's command.
func (c *Core) Runner() remote.Runner {
	await := func(ctx context.Context, id job.ID) error {
		_, err := c.Supervisor.Wait(ctx, supervisor.Wait{Jobs: []job.ID{id}, PastQuestions: true})
		return err
	}
	return remote.Runner{Registry: c.Registry, Jobs: c.Jobs, Log: c.Log, Await: await}
}

// Recovery returns what brings this workspace's work back.
func (c *Core) Recovery() recovery.Workspace {
	return recovery.Workspace{
		Path: c.Place.Workspace, Registry: c.Registry, Sessions: c.Sessions, Jobs: c.Jobs, Loops: c.Loops,
		Backlog: c.Backlog,
	}
}

// Resetter returns what resets sessions for this caller. progress is told each step as it begins.
func (c *Core) Resetter(terms job.Terms, progress func(step string)) *reset.Resetter {
	return &reset.Resetter{
		Registry: c.Registry, Sessions: c.Sessions, Purger: c.Purger, Jobs: c.Jobs, Current: c.Console.Current,
		Terms: terms, Progress: progress,
	}
}
