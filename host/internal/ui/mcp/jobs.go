package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

// jobTools are the tools on one workspace's jobs.
type jobTools struct {
	workspace string
	// unsettled is why no new work is taken, if none is.
	unsettled error
	registry  *registry.Registry
	jobs      *dispatch.Dispatcher
	waiter    supervisor.Waiter
	request   func(to session.Name, prompt []byte, asked job.Terms) dispatch.Request
	log       hclog.Logger
}

func jobToolsOf(c *core.Core) jobTools {
	return jobTools{
		workspace: c.Place.Workspace,
		unsettled: c.Unsettled,
		registry:  c.Registry,
		jobs:      c.Jobs,
		waiter:    c.Supervisor,
		request:   c.Request,
		log:       c.Log,
	}
}

type submission struct {
	To     session.Name `json:"to" jsonschema:"a session's name from status, or human for the user"`
	Prompt string       `json:"prompt" jsonschema:"the whole task; the other agent sees nothing of your conversation"`
	budget
}

func (t jobTools) submit(ctx context.Context, in submission) (view.Job, error) {
	if err := cmp.Or(t.unsettled, noWorker(in.To)); err != nil {
		return view.Job{}, err
	}
	terms, err := in.terms()
	if err != nil {
		return view.Job{}, err
	}
	j, err := t.jobs.Submit(ctx, t.request(in.To, []byte(in.Prompt), terms))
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
func (t jobTools) find(ctx context.Context, n namedJob) (job.Job, error) {
	id, err := job.ParseID(n.JobID)
	if err != nil {
		return job.Job{}, err
	}
	j, err := t.registry.Job(ctx, id)
	switch {
	case errors.Is(err, registry.ErrNotFound), err == nil && j.Workspace != t.workspace:
		return job.Job{}, notHere("job", string(id))
	case err != nil:
		return job.Job{}, err
	}
	collected, err := t.jobs.Collect(ctx, j)
	if err != nil {
		t.log.Warn(err.Error())
		return j, nil
	}
	return collected, nil
}

type jobWait struct {
	namedJob
	patience
}

func (t jobTools) wait(ctx context.Context, in jobWait) (view.Outcome, error) {
	j, err := t.find(ctx, in.namedJob)
	if err != nil {
		return view.Outcome{}, err
	}
	jobs, err := t.waiter.Wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}, For: in.limit()})
	if err != nil {
		return view.Outcome{}, err
	}
	return view.OutcomeOf(ctx, t.registry, jobs[0])
}

type answer struct {
	namedJob
	Answer string `json:"answer"`
}

func (t jobTools) reply(ctx context.Context, in answer) (view.Job, error) {
	j, err := t.find(ctx, in.namedJob)
	if err == nil {
		err = noWorker(j.To)
	}
	if err == nil {
		j, err = t.jobs.Reply(ctx, j, []byte(in.Answer))
	}
	return view.OfJob(j), err
}

type cancellation struct {
	namedJob
	Reason string `json:"reason,omitempty" jsonschema:"why, for the job's log"`
}

// cancel returns a job that had already ended as it is.
func (t jobTools) cancel(ctx context.Context, in cancellation) (view.Job, error) {
	j, err := t.find(ctx, in.namedJob)
	if err == nil {
		j, err = t.jobs.Cancel(ctx, j.ID, cmp.Or(in.Reason, "cancelled by an agent"))
	}
	return view.OfJob(j), err
}
