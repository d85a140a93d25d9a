package dispatch

import (
	"context"
	"errors"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Finish pins the conversation that did the work, and counts its tokens.
func (r toPane) Finish(ctx context.Context, j job.Job) error {
	s, err := r.session(ctx, j)
	if err != nil || j.Process.PID == 0 {
		return err
	}
	if s.Run.Agent == j.Process {
		if j.Status == job.Error && j.By == job.ByAgent {
			r.jobs.keep(ctx, j.ID, r.gather(ctx, s))
		}
		r.panes.Label(ctx, s)
		s, err = r.panes.Pin(ctx, s)
		if err != nil {
			return err
		}
	}
	return errors.Join(r.noteDenials(ctx, j, s), r.countTokens(ctx, s, j.ID))
}

func (r toPane) CatchUp(ctx context.Context, j job.Job) {
	s, err := r.session(ctx, j)
	if err != nil || j.Process.PID == 0 {
		return
	}
	if s.Conversation().ID == "" && s.Run.Agent == j.Process {
		s, _ = r.panes.Pin(ctx, s)
	}
	_ = r.noteDenials(ctx, j, s)
}

// noteDenials logs what the agent of an ended job was denied after the last look at its pane.
func (r toPane) noteDenials(ctx context.Context, j job.Job, s session.Session) error {
	if s.Conversation().ID == "" {
		return nil
	}
	denials, err := r.panes.Denials(ctx, s)
	if err != nil {
		return err
	}
	_, err = r.jobs.Revise(ctx, j, func(c *job.Change) { c.NoteDenials(denials) })
	return err
}

// countTokens records what a session's conversation has cost, and adds what is new of that to a job.
func (r toPane) countTokens(ctx context.Context, s session.Session, id job.ID) error {
	conversation := s.Conversation()
	if !conversation.Stored {
		return nil
	}
	usage, err := r.panes.Usage(ctx, s)
	if err == nil {
		_, err = r.registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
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
