package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

// newestJobs is enough for an agent to find a job whose id it has lost.
const newestJobs = 10

func status(ctx context.Context, c *core.Core, _ struct{}) (view.Team, error) {
	standings, err := c.Sessions.LookAtAll(ctx, c.Place.Workspace)
	if err != nil {
		return view.Team{}, err
	}
	if err := c.Sessions.Follow(ctx, standings); err != nil {
		c.Log.Warn(err.Error())
	}
	jobs, jobsErr := c.Registry.Jobs(ctx, c.Place.Workspace, newestJobs)
	loops, loopsErr := c.Registry.OpenLoops(ctx, c.Place.Workspace)
	return view.Team{
		Sessions: view.All(standings, view.OfStanding), Jobs: view.All(jobs, view.OfJob),
		Loops: view.All(loops, view.OfLoop),
	}, errors.Join(jobsErr, loopsErr)
}

type submission struct {
	To     session.Name `json:"to" jsonschema:"a session's name from status, or human for the user"`
	Prompt string       `json:"prompt" jsonschema:"the whole task; the other agent sees nothing of your conversation"`
	budget
}

func submit(ctx context.Context, c *core.Core, in submission) (view.Job, error) {
	if err := cmp.Or(c.Unsettled, noWorker(in.To)); err != nil {
		return view.Job{}, err
	}
	terms, err := in.terms()
	if err != nil {
		return view.Job{}, err
	}
	j, err := c.Jobs.Submit(ctx, c.Request(in.To, []byte(in.Prompt), terms))
	return view.OfJob(j), err
}

func noWorker(to session.Name) error {
	if route := job.RouteTo(to); route != job.ToPane && route != job.ToPerson {
		return fmt.Errorf("%s is a worker, which may run what it is sent as a command: "+
			"choose a session of this workspace", to)
	}
	return nil
}

type namedJob struct {
	JobID string `json:"job_id"`
}

// find returns the job, after reading its mailbox.
func (n namedJob) find(ctx context.Context, c *core.Core) (job.Job, error) {
	id, err := job.ParseID(n.JobID)
	if err != nil {
		return job.Job{}, err
	}
	j, err := c.Registry.Job(ctx, id)
	switch {
	case errors.Is(err, registry.ErrNotFound), err == nil && j.Workspace != c.Place.Workspace:
		return job.Job{}, notHere("job", string(id))
	case err != nil:
		return job.Job{}, err
	}
	collected, err := c.Jobs.Collect(ctx, j)
	if err != nil {
		c.Log.Warn(err.Error())
		return j, nil
	}
	return collected, nil
}

type jobWait struct {
	namedJob
	patience
}

func wait(ctx context.Context, c *core.Core, in jobWait) (view.Outcome, error) {
	j, err := in.find(ctx, c)
	if err != nil {
		return view.Outcome{}, err
	}
	jobs, err := c.Supervisor.Wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}, For: in.limit()})
	if err != nil {
		return view.Outcome{}, err
	}
	return view.OutcomeOf(ctx, c.Registry, jobs[0])
}

type answer struct {
	namedJob
	Answer string `json:"answer"`
}

func reply(ctx context.Context, c *core.Core, in answer) (view.Job, error) {
	j, err := in.find(ctx, c)
	if err == nil {
		err = noWorker(j.To)
	}
	if err == nil {
		j, err = c.Jobs.Reply(ctx, j, []byte(in.Answer))
	}
	return view.OfJob(j), err
}

type cancellation struct {
	namedJob
	Reason string `json:"reason,omitempty" jsonschema:"why, for the job's log"`
}

// cancel returns a job that had already ended as it is.
func cancel(ctx context.Context, c *core.Core, in cancellation) (view.Job, error) {
	j, err := in.find(ctx, c)
	if err == nil {
		j, err = c.Jobs.Cancel(ctx, j.ID, cmp.Or(in.Reason, "cancelled by an agent"))
	}
	return view.OfJob(j), err
}
