package dispatch

import (
	"context"
	"time"

	"mam.local/mam/host/internal/rule/job"
)

// NoteDenials logs what the agent of an ended job was denied after the last look at its pane.
func (d *Dispatcher) NoteDenials(ctx context.Context, id job.ID) error {
	j, s, err := d.load(ctx, id)
	if err != nil || j.Route() != job.ToPane || j.Process.PID == 0 || s.Conversation().ID == "" {
		return err
	}
	denials, err := d.Console.Denials(ctx, s)
	if err != nil {
		return err
	}
	_, err = d.Revise(ctx, j, func(c *job.Change) { c.NoteDenials(denials) })
	return err
}

// justEnded is how long after a job's ending the supervisor may still be about to note its denials.
const justEnded = 3 * time.Second

// CatchUp notes the denials of those jobs that have only just ended, for a caller that is about to
// show them. It may fail in silence, since the supervisor does the same.
func (d *Dispatcher) CatchUp(ctx context.Context, jobs ...job.Job) {
	ctx, cancel := context.WithTimeout(ctx, evidenceWait)
	defer cancel()
	for _, j := range jobs {
		if j.Route() != job.ToPane || j.Process.PID == 0 || time.Since(j.Ended) > justEnded {
			continue
		}
		if _, s, err := d.load(ctx, j.ID); err == nil && s.Conversation().ID == "" && s.Run.Agent == j.Process {
			_, _ = d.Console.Pin(ctx, s)
		}
		_ = d.NoteDenials(ctx, j.ID)
	}
}
