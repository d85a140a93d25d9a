package core

import (
	"cmp"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
)

// Terms fills in all that a caller did not ask for. Every job's limits are resolved here.
func (c *Core) Terms(asked job.Terms) job.Terms {
	cfg := c.Config
	budget := cmp.Or(asked.Budget, cfg.JobTimeout)
	var origin proc.Origin
	if cfg.NotifyCommand != "" {
		origin = proc.Here(c.login())
	}
	return job.Terms{
		Budget: budget, Idle: cmp.Or(asked.Idle, cfg.IdleTimeout), Queue: cmp.Or(asked.Queue, budget),
		Grace: cfg.WaitGrace, ChildWait: cmp.Or(cfg.ChildWait, budget+cfg.WaitGrace),
		ExtendMax: cfg.ExtendMax, ExtendCap: cfg.ExtendCap, LimitWait: cfg.LimitWait, LimitResume: cfg.LimitResume,
		AnswerWait: cfg.AnswerWait, KeepAwake: cfg.KeepAwake,
		Stall: stall.Settings{
			Off: !cfg.StallWatch, IdleAfter: cfg.StallIdle, LostAfter: cfg.StallLostAfter, RetryAfter: cfg.RetryAfter,
		},
		Validate: c.Check(asked.Validate.Command), Notify: cfg.NotifyCommand, Origin: origin,
	}
}

// Check returns a validation that runs as this caller would run it, or none for an empty command.
func (c *Core) Check(command string) job.Check {
	if command == "" {
		return job.Check{}
	}
	return job.Check{
		Command: command, Timeout: c.Config.ValidateTimeout,
		Folder: c.Place.Folder, Path: config.Environ(c.environ).Get("PATH"), Origin: proc.Here(c.login()),
	}
}

// Request returns this caller's request for a job.
func (c *Core) Request(to session.Name, prompt []byte, asked job.Terms) dispatch.Request {
	return dispatch.Request{
		Workspace: c.Place.Workspace, Folder: c.Place.Folder, To: to, Prompt: prompt, Terms: c.Terms(asked),
	}
}
