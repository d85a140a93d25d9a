package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Settle reads the mailbox of a job at the head of its queue, and then applies
// its clocks. watched is how long a supervisor has been at work without a break.
func (d *Dispatcher) Settle(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error) {
	j, err := d.registry.Job(ctx, id)
	if err != nil {
		return j, err
	}
	if j.Stage() == job.Working && j.MailboxFault != "" {
		j, err = d.restore(ctx, j)
		if err != nil {
			d.log.Warn("restore a mailbox", "job", id, "error", err)
		}
	}
	j, err = d.Collect(ctx, j)
	if err != nil || !j.Open() {
		return j, err
	}
	facts, err := d.facts(ctx, j)
	if err != nil {
		return j, err
	}
	facts.Watched = watched
	var ending job.Ending
	var due bool
	stage := j.Stage()
	j, err = d.Revise(ctx, j, func(c *job.Change) {
		// The facts are about the job as it was read.
		due = false
		if c.Stage() == stage {
			ending, due = c.Tick(facts)
		}
	})
	if err != nil || !due {
		return j, err
	}
	found := d.routes[j.Route].Evidence(ctx, j, ending.Label)
	if found.Exit != "" {
		ending.Detail = fmt.Sprintf("the agent %s without reporting", found.Exit)
	}
	return d.end(ctx, j, ending, found)
}

func (d *Dispatcher) facts(ctx context.Context, j job.Job) (f job.Facts, err error) {
	if j.Stage() == job.Finishing {
		var children []job.ID
		children, err = d.registry.OpenChildren(ctx, j.ID)
		f.OpenChildren = len(children)
	} else {
		var p Presence
		p, err = d.routes[j.Route].Presence(ctx, j)
		f.Life, f.Closed = p.Life, p.Closed
	}
	if err != nil {
		return f, err
	}
	f.Disowned, err = disowned(ctx, d.registry.View, j)
	return f, err
}

// Cancel ends a job, unless it has ended, and with it all its descendants. The supervisor then interrupts their agents.
func (d *Dispatcher) Cancel(ctx context.Context, id job.ID, reason string) (job.Job, error) {
	return d.cancel(ctx, id, job.Cancellation(text.Line(reason, 1000)))
}

func (d *Dispatcher) cancel(ctx context.Context, id job.ID, ending job.Ending) (job.Job, error) {
	j, err := d.registry.Job(ctx, id)
	for err == nil && j.Open() {
		var found Evidence
		if j.Status == job.Running {
			found = d.routes[j.Route].Evidence(ctx, j, "")
		}
		j, err = d.end(ctx, j, ending, found)
	}
	if err != nil {
		return j, err
	}
	// Should this process die here, the supervisor cancels each child when its turn comes.
	children, err := d.registry.OpenChildren(ctx, id)
	for _, child := range slices.Backward(children) {
		_, childErr := d.cancel(ctx, child, job.ParentCancelled(id))
		err = errors.Join(err, childErr)
	}
	return j, err
}

// Abandon ends the jobs of a session that is being stopped, and returns them.
func (d *Dispatcher) Abandon(ctx context.Context, s session.Session) ([]job.Job, error) {
	queue, err := d.registry.Queue(ctx, s.ID)
	var ended []job.Job
	for _, j := range queue {
		// A job whose agent has reported needs the session no more.
		open := j.Open() && j.Stage() != job.Finishing
		if err == nil && j.Stage() == job.Queued {
			j, err = d.end(ctx, j, job.Because(job.TargetNotFound, closed(s)), Evidence{})
		}
		if err == nil && j.Stage() == job.Working {
			j, err = d.cancel(ctx, j.ID, job.Cancellation(closed(s)))
		}
		if err == nil {
			// Whoever stops the session interrupts the agent itself.
			j, err = d.Revise(ctx, j, func(c *job.Change) { c.Delivery.Interrupt = false })
		}
		if open {
			ended = append(ended, j)
		}
	}
	return ended, err
}

// end ends a job that is still at the stage at which it was read. If the agent
// got to the mailbox first, its ending is the one recorded.
func (d *Dispatcher) end(ctx context.Context, j job.Job, ending job.Ending, found Evidence) (job.Job, error) {
	// The evidence goes first: once the mailbox holds the ending, any process may record it.
	d.keep(ctx, j.ID, found)
	stage := j.Stage()
	if stage == job.Working && j.HasMailbox() {
		if err := claim(j, ending); err != nil {
			d.log.Warn("the agent cannot be told that its job has ended", "job", j.ID, "error", err)
		}
	}
	j, err := d.Collect(ctx, j)
	if err != nil {
		return j, err
	}
	return d.Revise(ctx, j, func(c *job.Change) {
		if c.Stage() == stage {
			c.End(ending)
		}
	})
}

// refuse ends a job whose mailbox cannot be made.
func (d *Dispatcher) refuse(ctx context.Context, j job.Job, cause error) (job.Job, error) {
	ending := job.Because(job.TargetNotFound, fmt.Sprintf("its mailbox cannot be made: %v", cause))
	return d.end(ctx, j, ending, Evidence{})
}

func claim(j job.Job, ending job.Ending) error {
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Claim(ending)
}
