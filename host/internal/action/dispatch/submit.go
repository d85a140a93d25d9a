package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Request is a job to submit.
type Request struct {
	Workspace string
	// Folder is the submitter's. It holds the mailbox of a job for the person.
	Folder string
	To     session.Name
	Prompt []byte
	Terms  job.Terms
	// Parent is set by a workflow. Otherwise it is the job, if any, of the agent that calls.
	Parent job.ID
	// Owner is set for a step of something larger.
	Owner job.Owner
	// Title, if set, takes the place of the prompt's first line.
	Title string
	// Broker is the key of a remote job's settings. ByWorker lets a job go to a worker's command.
	Broker   string
	ByWorker bool
	// Lease is set for a step of a backlog, both on the job that goes to a worker and on the worker's own.
	Lease job.Lease
}

// Submit registers a job at the end of its recipient's queue.
func (d *Dispatcher) Submit(ctx context.Context, req Request) (job.Job, error) {
	return d.routes[req.route()].Submit(ctx, req)
}

// SubmitHere is how a route submits a job whose mailbox is on this machine.
func (d *Dispatcher) SubmitHere(ctx context.Context, req Request) (job.Job, error) {
	j, err := d.Draft(ctx, req)
	if err != nil {
		return job.Job{}, err
	}
	if err := mailbox.Prepare(j.Folder); err != nil {
		return job.Job{}, fmt.Errorf("make a mailbox for %s: %w", j.To, err)
	}
	req.Parent = j.Parent
	err = d.registry.Update(ctx, func(tx *registry.Tx) error {
		j, err = d.Register(ctx, tx, req)
		return err
	})
	return j, err
}

// Register adds a job in the caller's transaction.
func (d *Dispatcher) Register(ctx context.Context, tx *registry.Tx, req Request) (job.Job, error) {
	j, err := d.draft(ctx, tx.View, req)
	if err == nil {
		err = tx.LapseReset(ctx, j.Session)
	}
	if err != nil {
		return job.Job{}, err
	}
	return tx.AddJob(ctx, j, req.Prompt)
}

// Admissible returns the error with which a request would be refused in this transaction.
func (d *Dispatcher) Admissible(ctx context.Context, tx *registry.Tx, req Request) error {
	_, err := d.draft(ctx, tx.View, req)
	return err
}

// Draft returns the job that a request would register now, without an id.
func (d *Dispatcher) Draft(ctx context.Context, req Request) (job.Job, error) {
	if err := job.CheckPrompt(req.Prompt); err != nil {
		return job.Job{}, err
	}
	if req.Parent == "" {
		var err error
		req.Parent, err = d.CallersJob(ctx)
		if err != nil {
			return job.Job{}, err
		}
	}
	return d.draft(ctx, d.registry.View, req)
}

// CallersJob returns the job of the nearest agent that this process descends from, or nothing.
func (d *Dispatcher) CallersJob(ctx context.Context) (job.ID, error) {
	callers := proc.Ancestors()
	pids := make([]int, len(callers))
	for i, id := range callers {
		pids[i] = id.PID
	}
	jobs, err := d.registry.JobsOfProcess(ctx, pids)
	for _, caller := range callers {
		if i := slices.IndexFunc(jobs, func(j job.Job) bool { return j.Process == caller }); i >= 0 {
			return jobs[i].ID, nil
		}
	}
	return "", err
}

func (d *Dispatcher) draft(ctx context.Context, v registry.View, req Request) (job.Job, error) {
	j := job.Job{
		Workspace: req.Workspace, To: req.To, Route: req.route(), Folder: req.Folder,
		Parent: req.Parent, Owner: req.Owner,
		Title: cmp.Or(req.Title, job.TitleOf(req.Prompt)), Terms: req.Terms, Ending: job.Ending{Status: job.Pending},
	}
	if err := d.routes[j.Route].Address(ctx, v, req, &j); err != nil {
		return job.Job{}, err
	}
	if j.Parent == "" {
		return j, nil
	}
	gone, err := disowned(ctx, v, j)
	if err != nil {
		return job.Job{}, err
	}
	if gone {
		return job.Job{}, fmt.Errorf("job %s was cancelled, so it can delegate nothing more: stop work on it", j.Parent)
	}
	active, err := v.Jobs(ctx, registry.Everywhere, 0)
	if err == nil && job.WaitsOnItself(active, j.Parent, j.Session) {
		err = fmt.Errorf("%s cannot take a job until job %s has ended, which would be waiting for it: "+
			"do the work yourself, or choose another session", j.To, j.Parent)
	}
	return j, err
}

// HandOver delivers a queued job by writing its brief, with nothing typed. to is the process that does it, if any.
func (d *Dispatcher) HandOver(ctx context.Context, j job.Job, to proc.ID) (job.Job, error) {
	if err := d.writeBrief(ctx, j, d.mam); err != nil {
		return d.refuse(ctx, j, err)
	}
	return d.Revise(ctx, j, func(c *job.Change) {
		if c.Stage() == job.Queued {
			c.Deliver(to)
		}
	})
}
