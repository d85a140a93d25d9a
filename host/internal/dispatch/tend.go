package dispatch

import (
	"context"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/mailbox"
	"mam.local/mam/host/internal/pane"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/stall"
	"mam.local/mam/sdk"
)

// Tend looks at the pane of a job at the head of its queue, and does what the sight calls for.
func (d *Dispatcher) Tend(ctx context.Context, id job.ID) (job.Job, error) {
	j, s, err := d.load(ctx, id)
	switch {
	case err != nil || !j.Active():
		return j, err
	case !j.Open() && (s.Status != session.Running || s.Run.Agent != j.Process):
		return d.revise(ctx, j, func(c *job.Change) { c.Delivery.Interrupt = false })
	case s.Status != session.Running, j.Status == job.Running && s.Run.Agent != j.Process:
		return j, nil
	}
	glance := d.Console.Glance(ctx, s)
	if ctx.Err() != nil {
		return j, nil
	}
	if glance.Err != nil {
		d.Log.Warn("look at a pane", "session", s.Name, "error", glance.Err)
	}
	// An acknowledgement that is already in the mailbox overrides the screen.
	if j, err = d.Collect(ctx, j); err != nil {
		return j, err
	}
	var move job.Move
	var verdict stall.Verdict
	j, err = d.revise(ctx, j, func(c *job.Change) {
		move, verdict = c.See(glance.Sight, s.Typed), stall.Verdict{}
		if c.Open() {
			c.Watch, verdict = stall.Judge(c.Watch, glance.Sight, c.Agent, c.Now.Wall)
		}
		if verdict.Notice != "" {
			c.Note(verdict.Notice)
		}
	})
	if err != nil {
		return j, err
	}
	switch move {
	case job.TypePointer:
		return d.deliver(ctx, j, s, glance)
	case job.PressEnter:
		err = d.Console.Send(ctx, s, glance, sdk.Stroke{Key: sdk.KeyEnter}, func(now session.Sight) bool { return now.Holds(s.Typed[0].Text) })
	case job.ClearOwnLine:
		err = d.Console.ClearOwnLine(ctx, s, glance)
	case job.Interrupt:
		err = d.Console.Interrupt(ctx, s, glance)
	case job.Wait:
	}
	if pane.NothingSent(err) {
		err = nil
	}
	return j, err
}

var errOvertaken = errors.New("the job or its session changed before delivery")

// deliver writes the brief, records the delivery and only then types, so that no crash can type a pointer twice.
func (d *Dispatcher) deliver(ctx context.Context, j job.Job, s session.Session, glance pane.Glance) (job.Job, error) {
	if err := d.writeBrief(ctx, j, s.Run.Mam); err != nil {
		return d.end(ctx, j, job.Because(job.TargetNotFound, fmt.Sprintf("its mailbox cannot be made: %v", err)), evidence{})
	}
	line := j.ID.PointerLine()
	delivered, err := d.Registry.ChangeJob(ctx, j.ID, func(tx *registry.Tx, c *job.Change) error {
		now, err := tx.Session(ctx, s.ID)
		if err != nil {
			return err
		}
		if c.Status != job.Pending || now.Status != session.Running || now.Run.Agent != s.Run.Agent {
			return errOvertaken
		}
		c.Deliver(s.Run.Agent)
		now.NoteTyped(line)
		return tx.SaveSession(ctx, now)
	})
	if errors.Is(err, errOvertaken) {
		return j, nil
	}
	if err != nil {
		return j, err
	}
	d.publish(delivered)
	err = d.Console.Send(context.WithoutCancel(ctx), s, glance, sdk.Stroke{Line: line.Text}, session.Sight.Ready)
	if pane.NothingSent(err) {
		return d.revise(ctx, delivered, func(c *job.Change) { c.Undeliver(err.Error()) })
	}
	return delivered, err
}

// publish tells the agent its deadline. The registry's is the one that counts, so a failure stops nothing.
func (d *Dispatcher) publish(j job.Job) {
	box, err := mailbox.Open(j)
	if err == nil {
		err = errors.Join(box.Publish(j), box.Close())
	}
	if err != nil {
		d.Log.Warn("publish a deadline", "job", j.ID, "error", err)
	}
}

// Finish does what follows a job's ending and must not delay it: it pins the conversation that did the work.
func (d *Dispatcher) Finish(ctx context.Context, id job.ID) error {
	j, s, err := d.load(ctx, id)
	if err != nil || j.Delivered.IsZero() || s.Run.Agent != j.Process {
		return err
	}
	_, err = d.Console.Pin(ctx, s)
	return err
}
