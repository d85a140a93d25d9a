package dispatch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/keeper"
	"mam.local/mam/host/internal/mailbox"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/text"
)

// Settle reads the mailbox of a job at the head of its queue, and then applies
// its clocks. watched is how long a supervisor has been at work without a break.
func (d *Dispatcher) Settle(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error) {
	j, s, err := d.load(ctx, id)
	if err != nil {
		return j, err
	}
	if j.Status == job.Running && j.MailboxFault != "" {
		if j, err = d.restore(ctx, j, s.Run.Mam); err != nil {
			d.Log.Warn("restore a mailbox", "job", id, "error", err)
		}
	}
	if j, err = d.Collect(ctx, j); err != nil || !j.Open() {
		return j, err
	}
	facts := job.Facts{Life: life(s), Closed: closed(s), Watched: watched}
	if j.Status == job.Running {
		facts.Life = j.Process.Life()
	}
	var ending job.Ending
	var due bool
	status := j.Status
	j, err = d.revise(ctx, j, func(c *job.Change) {
		// The facts are about the job as it was read.
		if due = false; c.Status == status {
			ending, due = c.Tick(facts)
		}
	})
	if err != nil || !due {
		return j, err
	}
	if ending.Label == job.AgentExited && s.Run.Agent == j.Process {
		if exit, ok := keeper.ExitOf(ctx, s.Run.Dir, s.Run.Keeper); ok {
			ending.Detail = fmt.Sprintf("the agent %s without reporting", exit)
		}
	}
	return d.end(ctx, j, ending, d.gather(ctx, s))
}

// load reads a job and its session. A session that was removed reads as stopped.
func (d *Dispatcher) load(ctx context.Context, id job.ID) (job.Job, session.Session, error) {
	j, err := d.Registry.Job(ctx, id)
	if err != nil {
		return job.Job{}, session.Session{}, err
	}
	s, err := d.Registry.Session(ctx, j.Session)
	if errors.Is(err, registry.ErrNotFound) {
		return j, session.Session{Name: j.To, Status: session.Stopped}, nil
	}
	return j, s, err
}

// Cancel ends a job, unless it has ended. The supervisor then interrupts its agent.
func (d *Dispatcher) Cancel(ctx context.Context, id job.ID, reason string) (job.Job, error) {
	j, s, err := d.load(ctx, id)
	for err == nil && j.Open() {
		var seen evidence
		if j.Status == job.Running {
			seen = d.gather(ctx, s)
		}
		j, err = d.end(ctx, j, job.Cancellation(text.Line(reason, 1000)), seen)
	}
	return j, err
}

// Abandon ends the jobs of a session that is being stopped, and returns them.
func (d *Dispatcher) Abandon(ctx context.Context, s session.Session) ([]job.Job, error) {
	queue, err := d.Registry.Queue(ctx, s.ID)
	var ended []job.Job
	for _, j := range queue {
		open := j.Open()
		for err == nil && j.Open() {
			if j.Status == job.Running {
				j, err = d.end(ctx, j, job.Cancellation(closed(s)), d.gather(ctx, s))
			} else {
				j, err = d.end(ctx, j, job.Because(job.TargetNotFound, closed(s)), evidence{})
			}
		}
		if err == nil {
			// Whoever stops the session interrupts the agent itself.
			j, err = d.revise(ctx, j, func(c *job.Change) { c.Delivery.Interrupt = false })
		}
		if open {
			ended = append(ended, j)
		}
	}
	return ended, err
}

// end ends a job that still has the status with which it was read. If the agent
// got to the mailbox first, its ending is the one recorded.
func (d *Dispatcher) end(ctx context.Context, j job.Job, ending job.Ending, seen evidence) (job.Job, error) {
	// The evidence goes first: once the mailbox holds the ending, any process may record it.
	if seen != (evidence{}) {
		if err := d.Registry.Update(ctx, func(tx *registry.Tx) error { return seen.save(ctx, tx, j.ID) }); err != nil {
			d.Log.Warn("keep the screen", "job", j.ID, "error", err)
		}
	}
	status := j.Status
	if status == job.Running {
		if err := claim(j, ending); err != nil {
			d.Log.Warn("the agent cannot be told that its job has ended", "job", j.ID, "error", err)
		}
	}
	j, err := d.Collect(ctx, j)
	if err != nil {
		return j, err
	}
	return d.revise(ctx, j, func(c *job.Change) {
		if c.Status == status {
			c.End(ending)
		}
	})
}

func claim(j job.Job, ending job.Ending) error {
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Claim(ending)
}

// evidence is what a person needs to see why a job stalled or ended badly.
type evidence struct{ screen, lastReply string }

// evidenceWait keeps a frozen multiplexer or adapter from making an ending late.
const evidenceWait = time.Second

func (d *Dispatcher) gather(ctx context.Context, s session.Session) evidence {
	if s.Run.Pane.ID == "" {
		return evidence{}
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceWait)
	defer cancel()
	var seen evidence
	var wg sync.WaitGroup
	wg.Go(func() { seen.screen = text.Screen(d.Console.Look(ctx, s).Screen) })
	if s, _ := d.Console.Pin(ctx, s); s.Conversation().ID != "" {
		if agent, err := d.Console.Adapter(ctx, s); err == nil {
			usage, _ := agent.Usage(ctx, s.Conversation().ID)
			seen.lastReply = text.Clean(usage.LastReply)
		}
	}
	wg.Wait()
	return seen
}

func (e evidence) save(ctx context.Context, tx *registry.Tx, id job.ID) error {
	return errors.Join(tx.SaveText(ctx, id, registry.Screen, []byte(e.screen)), tx.SaveText(ctx, id, registry.LastReply, []byte(e.lastReply)))
}
