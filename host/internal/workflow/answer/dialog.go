package answer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Panes is what an answer needs of [pane.Console].
type Panes interface {
	Look(ctx context.Context, s session.Session) session.Look
	Answer(ctx context.Context, s session.Session, dialog sdk.Dialog, answer string) error
}

const (
	// giving is how long a command gets to give an answer that it has taken. Should it die, the dialog is a need again.
	giving = 30 * time.Second
	// closing is how long an agent then gets to close its dialog.
	closing = 5 * time.Second
)

// answerDialog takes the need before it touches the pane, so that of two commands only one does.
func (in Inbox) answerDialog(ctx context.Context, r need.Record, answer string) error {
	s, err := in.Registry.SessionNamed(ctx, r.Workspace, r.Session)
	if err != nil {
		return err
	}
	look := in.Panes.Look(ctx, s)
	if look.Err != nil {
		return fmt.Errorf("%s is not answered, as the pane of %s cannot be read: %w", r.ID, s.Name, look.Err)
	}
	if _, _, err := in.Jobs.See(ctx, s, look, job.Job{}); err != nil {
		return err
	}
	// From here on an interrupt would leave it unknown what the agent was told.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), giving)
	defer cancel()
	s, err = in.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, s *session.Session) error {
		if _, err := tx.Need(ctx, r.ID); err != nil {
			return err
		}
		s.Wait.Answered = in.Registry.Now().Wall.Add(giving)
		return note(ctx, tx, *s, r.Answered(answer))
	})
	if err != nil {
		return err
	}
	failure := in.Panes.Answer(ctx, s, s.Wait.Dialog, answer)
	err = in.settle(ctx, s, r, failure)
	// From a screen alone, only a look that shows no dialog tells this one from the next.
	_, _, seeErr := in.Jobs.See(ctx, s, in.Panes.Look(ctx, s), job.Job{})
	switch {
	case failure == nil:
		return errors.Join(err, seeErr)
	case errors.Is(failure, pane.ErrChanged):
		return fmt.Errorf("%s is not answered, as %w: `mam answer` lists what waits now", r.ID, failure)
	}
	return fmt.Errorf("answer %s: %w", r.ID, failure)
}

// settle records how an answer went. If it failed, the need is open again.
func (in Inbox) settle(ctx context.Context, s session.Session, r need.Record, failure error) error {
	_, err := in.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		var due time.Time
		if failure == nil {
			due = in.Registry.Now().Wall.Add(closing)
		}
		if now.Wait.Serial == s.Wait.Serial {
			now.Wait.Answered = due
		}
		if failure == nil {
			return nil
		}
		return note(ctx, tx, s, text.Line(fmt.Sprintf("the answer to %s was not given: %v", r.ID, failure), 400))
	})
	return err
}

// note logs something with the session's job, or else with the session.
func note(ctx context.Context, tx *registry.Tx, s session.Session, news string) error {
	head, err := tx.Next(ctx, s.ID)
	switch {
	case err != nil:
	case head.ID == "":
		_, err = tx.Note(ctx, s.Workspace, job.Owner{Kind: job.OfSession, ID: string(s.Name)}, news)
	default:
		_, err = tx.ChangeJob(ctx, head.ID, func(c *job.Change) error {
			c.Note(news)
			return nil
		})
	}
	return err
}
