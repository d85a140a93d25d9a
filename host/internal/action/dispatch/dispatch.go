// Package dispatch carries a job through its life: it registers it, sends it along its [Route], reads its mailbox
// and ends it. The rules are package job's. Every step starts from the registry, and may be cut short at any point
// and run again.
package dispatch

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
)

// Dispatcher acts on jobs. Any number may act on one registry, but only the supervisor's calls Tend.
type Dispatcher struct {
	registry *registry.Registry
	routes   map[job.Route]Route
	log      hclog.Logger
	mam      string
	environ  []string
}

// Options are what a dispatcher is made from.
type Options struct {
	Registry *registry.Registry
	Panes    Panes
	Log      hclog.Logger
	// Mam is this program, and Environ what the user's own commands get.
	Mam     string
	Environ []string
}

// New returns a dispatcher with the routes to a pane and to the person.
func New(o Options) *Dispatcher {
	d := &Dispatcher{registry: o.Registry, routes: map[job.Route]Route{}, log: o.Log, mam: o.Mam, environ: o.Environ}
	d.AddRoute(job.ToPane, toPane{jobs: d, registry: o.Registry, panes: o.Panes, log: o.Log})
	d.AddRoute(job.ToPerson, toPerson{jobs: d})
	return d
}

// Revise applies a rule to a job, and opens a transaction only if the rule changes it.
// The rule runs again inside the transaction, so it must do no I/O.
func (d *Dispatcher) Revise(ctx context.Context, j job.Job, rule func(*job.Change)) (job.Job, error) {
	trial := d.trial(j)
	rule(&trial)
	if trial.Job == j {
		return j, nil
	}
	return d.change(ctx, j, func(_ *registry.Tx, c *job.Change) error {
		rule(c)
		return nil
	})
}

// trial returns a change that is never stored, to find out whether a rule would make one.
func (d *Dispatcher) trial(j job.Job) job.Change {
	c := job.Change{Job: j, Now: d.registry.Now()}
	c.Wake()
	return c
}

// change applies a rule to the job as it is stored, and tells the agent if that has changed its card.
func (d *Dispatcher) change(
	ctx context.Context, j job.Job, rule func(*registry.Tx, *job.Change) error,
) (job.Job, error) {
	changed, err := d.registry.ChangeJob(ctx, j.ID, rule)
	if err != nil {
		return j, err
	}
	// Another process may publish an older card after this one's, so each checks that it has written the latest.
	published, latest := mailbox.CardOf(j), changed
	for err == nil && latest.Stage() == job.Working && j.HasMailbox() && mailbox.CardOf(latest) != published {
		published, err = mailbox.CardOf(latest), d.publish(ctx, latest)
		if err == nil {
			latest, err = d.registry.Job(ctx, j.ID)
		}
	}
	if err != nil {
		d.log.Warn("publish a deadline", "job", j.ID, "error", err)
	}
	return changed, nil
}

// Republish tells the agent its job's deadline and notes, after a change that was made in another's transaction.
func (d *Dispatcher) Republish(ctx context.Context, j job.Job) {
	if j.Stage() != job.Working || j.Extension.Total == 0 && j.Said.Count == 0 {
		return
	}
	if err := d.publish(ctx, j); err != nil {
		d.log.Warn("publish a deadline", "job", j.ID, "error", err)
	}
}

// publish leaves a job's notes in its mailbox, and then the card that counts them.
func (d *Dispatcher) publish(ctx context.Context, j job.Job) error {
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	if j.Said.Count > 0 {
		notes, err := d.registry.Notes(ctx, j.ID)
		if err := errors.Join(err, box.LeaveNotes(notes)); err != nil {
			return err
		}
	}
	return box.Publish(j)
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
