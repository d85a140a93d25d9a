package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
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
	// Loop is set for a loop's step.
	Loop string
	// Title, if set, takes the place of the prompt's first line.
	Title string
	// Broker is the key of a remote job's settings. ByWorker lets a job go to a worker's command.
	Broker   string
	ByWorker bool
}

// Submit registers a job at the end of its session's queue.
func (d *Dispatcher) Submit(ctx context.Context, req Request) (job.Job, error) {
	j, err := d.Draft(ctx, req)
	if err != nil {
		return job.Job{}, err
	}
	if err := mailbox.Prepare(j.Folder); err != nil {
		return job.Job{}, fmt.Errorf("make a mailbox for %s: %w", j.To, err)
	}
	req.Parent = j.Parent
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		j, err = Register(ctx, tx, req)
		return err
	})
	if err == nil && j.To == job.Human {
		return d.handToPerson(ctx, j)
	}
	return j, err
}

// Register adds a job in the caller's transaction.
func Register(ctx context.Context, tx *registry.Tx, req Request) (job.Job, error) {
	j, err := draft(ctx, tx.View, req)
	if err == nil {
		err = tx.LapseReset(ctx, j.Session)
	}
	if err != nil {
		return job.Job{}, err
	}
	return tx.AddJob(ctx, j, req.Prompt)
}

// Admissible returns the error with which a request would be refused in this transaction.
func Admissible(ctx context.Context, tx *registry.Tx, req Request) error {
	_, err := draft(ctx, tx.View, req)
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
	return draft(ctx, d.Registry.View, req)
}

// CallersJob returns the job of the nearest agent that this process descends from, or nothing.
func (d *Dispatcher) CallersJob(ctx context.Context) (job.ID, error) {
	callers := proc.Ancestors()
	pids := make([]int, len(callers))
	for i, id := range callers {
		pids[i] = id.PID
	}
	jobs, err := d.Registry.JobsOfProcess(ctx, pids)
	for _, caller := range callers {
		if i := slices.IndexFunc(jobs, func(j job.Job) bool { return j.Process == caller }); i >= 0 {
			return jobs[i].ID, nil
		}
	}
	return "", err
}

func draft(ctx context.Context, v registry.View, req Request) (job.Job, error) {
	j := job.Job{
		Workspace: req.Workspace, To: job.Human, Agent: string(job.Human), Folder: req.Folder, Parent: req.Parent,
		Loop:  req.Loop,
		Title: cmp.Or(req.Title, job.TitleOf(req.Prompt)), Terms: req.Terms, Ending: job.Ending{Status: job.Pending},
	}
	switch route := job.RouteOf(req.To); {
	case route == job.ToPerson:
	case route == job.ToRemote && !req.ByWorker:
		j.To, j.Agent, j.Remote.Broker = req.To, "remote", req.Broker
	case route == job.ToCommand && req.ByWorker:
		j.To = req.To
		j.Agent = "command"
		j.Session = CommandQueue(req.To)
		j.Unattended = true
		j.Delivery.Hindrance = job.NoWorker
	default:
		if err := v.Unfenced(ctx, registry.SessionFence(req.Workspace, req.To)); err != nil {
			return job.Job{}, err
		}
		s, err := v.SessionNamed(ctx, req.Workspace, req.To)
		if err != nil {
			return job.Job{}, err
		}
		switch {
		case lost(s) && req.Loop != "": // the loop was admitted earlier, and its step waits like any queued job
		case lost(s):
			return job.Job{}, fmt.Errorf("the agent of %s has exited: `mam resume %[1]s` reopens it", s.Name)
		case closed(s) != "":
			return job.Job{}, fmt.Errorf("%s: `mam resume %s` reopens it", closed(s), s.Name)
		}
		j.Session, j.To, j.Agent, j.Folder = s.ID, s.Name, s.Spec.Agent, s.Spec.Folder
		j.Unattended = s.Spec.Permissions.Unattended()
	}
	if j.Parent == "" {
		return j, nil
	}
	if gone, err := disowned(ctx, v, j); err != nil {
		return job.Job{}, err
	} else if gone {
		return job.Job{}, fmt.Errorf("job %s was cancelled, so it can delegate nothing more: stop work on it", j.Parent)
	}
	active, err := v.Jobs(ctx, registry.Everywhere, 0)
	if err == nil && job.WaitsOnItself(active, j.Parent, j.Session) {
		err = fmt.Errorf("%s cannot take a job until job %s has ended, which would be waiting for it: "+
			"do the work yourself, or choose another session", j.To, j.Parent)
	}
	return j, err
}

// CommandQueue returns the queue of a worker's command. It is below every session's, and every lone job's.
func CommandQueue(to session.Name) session.ID {
	return session.ID(-1<<48 - int64(crc32.ChecksumIEEE([]byte(to))))
}

// Claim makes this process the one that does a queued job, and reports whether it was still to be had.
func (d *Dispatcher) Claim(ctx context.Context, id job.ID) (j job.Job, claimed bool, err error) {
	self, err := proc.Self()
	if err != nil {
		return j, false, err
	}
	j, err = d.Registry.Job(ctx, id)
	if err != nil || j.Stage() != job.Queued {
		return j, false, err
	}
	if err := d.writeBrief(ctx, j, d.Mam); err != nil {
		j, err = d.refuse(ctx, j, err)
		return j, false, err
	}
	j, err = d.Revise(ctx, j, func(c *job.Change) {
		if c.Stage() == job.Queued {
			c.Deliver(self)
		}
	})
	return j, err == nil && j.Process == self, err
}

// handToPerson delivers a job that has no pane.
func (d *Dispatcher) handToPerson(ctx context.Context, j job.Job) (job.Job, error) {
	if err := d.writeBrief(ctx, j, d.Mam); err != nil {
		return d.refuse(ctx, j, err)
	}
	return d.Revise(ctx, j, func(c *job.Change) {
		if c.Stage() == job.Queued {
			c.Deliver(proc.ID{})
		}
	})
}
