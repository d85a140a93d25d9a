package dispatch

import (
	"context"
	"errors"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Finish does what follows a job's ending and must not delay it: it pins the conversation that did the
// work, and counts its tokens.
func (d *Dispatcher) Finish(ctx context.Context, id job.ID) error {
	j, s, err := d.load(ctx, id)
	if !j.Open() {
		// A runner that was killed has left its command behind.
		j.Command.EndCommand()
	}
	if err != nil || j.Route() != job.ToPane || j.Process.PID == 0 {
		return err
	}
	if s.Run.Agent == j.Process {
		if j.Status == job.Error && j.By == job.ByAgent {
			d.keep(ctx, j.ID, d.gather(ctx, s))
		}
		d.Console.Label(ctx, s)
		s, err = d.Console.Pin(ctx, s)
		if err != nil {
			return err
		}
	}
	return errors.Join(d.NoteDenials(ctx, j.ID), d.countTokens(ctx, s, j.ID))
}

// countTokens records what a session's conversation has cost, and adds what is new of that to a job.
func (d *Dispatcher) countTokens(ctx context.Context, s session.Session, id job.ID) error {
	conversation := s.Conversation()
	if !conversation.Stored {
		return nil
	}
	agent, err := d.Console.Adapter(ctx, s)
	if err != nil {
		return err
	}
	usage, err := agent.Usage(ctx, conversation.ID)
	if err == nil {
		_, err = d.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
			_, err := tx.ChangeJob(ctx, id, func(c *job.Change) error {
				c.Tokens = c.Tokens.Plus(now.Count(conversation.ID, usage))
				return nil
			})
			return err
		})
	}
	if errors.Is(err, sdk.ErrUnsupported) || errors.Is(err, registry.ErrNotFound) {
		return nil
	}
	return err
}
