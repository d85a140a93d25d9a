// Package dispatch carries a job through its life: it registers it, types its
// pointer, reads its mailbox and ends it. The rules are package job's. Every
// step starts from the registry and may be cut short at any point and run again.
package dispatch

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/mailbox"
	"mam.local/mam/host/internal/pane"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
)

// Dispatcher acts on jobs. Any number may act on one registry, but only the supervisor's calls Tend.
type Dispatcher struct {
	Registry *registry.Registry
	Console  *pane.Console
	Log      hclog.Logger
}

// Request is a job to submit.
type Request struct {
	Workspace string
	To        session.Name
	Prompt    []byte
	Terms     job.Terms
}

// Submit registers a job at the end of its session's queue.
func (d *Dispatcher) Submit(ctx context.Context, req Request) (job.Job, error) {
	j, err := draft(ctx, d.Registry.View, req)
	if err != nil {
		return job.Job{}, err
	}
	if err := mailbox.Prepare(j.Folder); err != nil {
		return job.Job{}, fmt.Errorf("make a mailbox for %s: %w", j.To, err)
	}
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		if j, err = draft(ctx, tx.View, req); err == nil {
			j, err = tx.AddJob(ctx, j, req.Prompt)
		}
		return err
	})
	return j, err
}

// draft returns the job that a request would register now.
func draft(ctx context.Context, v registry.View, req Request) (job.Job, error) {
	if err := job.CheckPrompt(req.Prompt); err != nil {
		return job.Job{}, err
	}
	s, err := v.SessionNamed(ctx, req.Workspace, req.To)
	if err != nil {
		return job.Job{}, err
	}
	why := closed(s)
	if why == "" && life(s) == proc.Gone {
		why = fmt.Sprintf("the agent of %s has exited", s.Name)
	}
	if why != "" {
		return job.Job{}, fmt.Errorf("%s: `mam resume %s` reopens it", why, s.Name)
	}
	return job.Job{
		Workspace: s.Workspace, Session: s.ID, To: s.Name, Agent: s.Spec.Agent, Folder: s.Spec.Folder,
		Title: job.TitleOf(req.Prompt), Terms: req.Terms, Ending: job.Ending{Status: job.Pending},
	}, nil
}

// closed says why a session takes no jobs, if it does not.
func closed(s session.Session) string {
	switch s.Status {
	case session.Stopping, session.Stopped:
		return fmt.Sprintf("session %s was stopped", s.Name)
	case session.Exited:
		return fmt.Sprintf("the agent of %s has exited", s.Name)
	default:
		return ""
	}
}

// life is that of the process that a session's next job depends on.
func life(s session.Session) proc.Life {
	if s.Status == session.Starting {
		return s.Owner.Life()
	}
	return s.Run.Agent.Life()
}

// revise applies a rule to a job, and opens a transaction only if the rule changes it.
// The rule runs again inside the transaction, so it must do no I/O.
func (d *Dispatcher) revise(ctx context.Context, j job.Job, rule func(*job.Change)) (job.Job, error) {
	trial := job.Change{Job: j, Now: proc.Now()}
	trial.Wake()
	if rule(&trial); trial.Job == j {
		return j, nil
	}
	return d.Registry.ChangeJob(ctx, j.ID, func(_ *registry.Tx, c *job.Change) error {
		rule(c)
		return nil
	})
}
