// Package dispatch carries a job through its life: it registers it, types its
// pointer, reads its mailbox and ends it. The rules are package job's. Every
// step starts from the registry and may be cut short at any point and run again.
package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Dispatcher acts on jobs. Any number may act on one registry, but only the supervisor's calls Tend.
type Dispatcher struct {
	Registry *registry.Registry
	Console  *pane.Console
	Log      hclog.Logger
	// Mam is this program, and Environ what the user's own commands get.
	Mam     string
	Environ []string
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

// lost reports whether a session's agent has ended though nobody stopped it, and is not being started again.
func lost(s session.Session) bool {
	return s.Status == session.Exited || closed(s) == "" && life(s) == proc.Gone
}

// held reports whether a job has to wait for its session to be resumed, or for a resume to finish.
func held(j job.Job, s session.Session) bool {
	return j.Status == job.Pending && (j.Delivery.Hindrance == job.Lost || s.Run.Resumer.Life() != proc.Gone || lost(s))
}

// life is that of the process that a session's next job depends on.
func life(s session.Session) proc.Life {
	if s.Status == session.Starting {
		return s.Owner.Life()
	}
	return s.Run.Agent.Life()
}

// Revise applies a rule to a job, and opens a transaction only if the rule changes it.
// The rule runs again inside the transaction, so it must do no I/O.
func (d *Dispatcher) Revise(ctx context.Context, j job.Job, rule func(*job.Change)) (job.Job, error) {
	trial := job.Change{Job: j, Now: proc.Now()}
	trial.Wake()
	rule(&trial)
	if trial.Job == j {
		return j, nil
	}
	return d.change(ctx, j, func(_ *registry.Tx, c *job.Change) error {
		rule(c)
		return nil
	})
}

// change applies a rule to the job as it is stored, and tells the agent if that has moved its deadline.
func (d *Dispatcher) change(
	ctx context.Context, j job.Job, rule func(*registry.Tx, *job.Change) error,
) (job.Job, error) {
	changed, err := d.Registry.ChangeJob(ctx, j.ID, rule)
	if err != nil {
		return j, err
	}
	// Another process may publish an older card after this one's, so each checks that it has written the latest.
	published, latest := mailbox.CardOf(j), changed
	for err == nil && latest.Stage() == job.Working && j.Route() != job.ToRemote &&
		mailbox.CardOf(latest) != published {
		published, err = mailbox.CardOf(latest), publish(latest)
		if err == nil {
			latest, err = d.Registry.Job(ctx, j.ID)
		}
	}
	if err != nil {
		d.Log.Warn("publish a deadline", "job", j.ID, "error", err)
	}
	return changed, nil
}

// Republish tells the agent its job's deadline, after a change that was made in another's transaction.
func (d *Dispatcher) Republish(j job.Job) {
	if j.Stage() != job.Working || j.Extension.Total == 0 {
		return
	}
	if err := publish(j); err != nil {
		d.Log.Warn("publish a deadline", "job", j.ID, "error", err)
	}
}

func publish(j job.Job) error {
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	return errors.Join(box.Publish(j), box.Close())
}

// disowned reports whether a job's parent was cancelled.
func disowned(ctx context.Context, v registry.View, j job.Job) (bool, error) {
	if j.Parent == "" {
		return false, nil
	}
	parent, err := v.Job(ctx, j.Parent)
	if errors.Is(err, registry.ErrNotFound) {
		return false, nil
	}
	return parent.By == job.ByCancel, err
}
