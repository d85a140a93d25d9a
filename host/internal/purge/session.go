package purge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/sdk"
)

// Kept is a conversation that a session held, and that is not the session's to erase.
type Kept struct {
	ID     sdk.ConversationID `json:"id"`
	Reason string             `json:"reason"`
}

// OfSession sorts a session's conversations into those that began in it and those that stay.
func (p *Purger) OfSession(ctx context.Context, s session.Session) (own []Conversation, kept []Kept, err error) {
	home, err := p.open(ctx, s.Spec)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range s.Conversations {
		if !c.BeganHere {
			kept = append(kept, Kept{c.ID, "it is not proven to have begun in this session"})
			continue
		}
		found, err := home.Adapter.Verify(ctx, sdk.VerifyRequest{ID: c.ID, Folder: s.Spec.Folder})
		switch {
		case err != nil:
			return nil, nil, err
		case !found.WellFormed:
			kept = append(kept, Kept{c.ID, "its adapter no longer recognises the id"})
		case found.Belongs == sdk.No:
			kept = append(kept, Kept{c.ID, "it belongs to " + found.Folder})
		default:
			own = append(own, Conversation{Home: home, Verification: found})
		}
	}
	return own, kept, nil
}

// PlanSession returns what a stop and a purge would take of a session as it is now. It changes no file,
// and leaves the check for holders to the purge, since the session itself may be one.
func (p *Purger) PlanSession(ctx context.Context, s session.Session) (all Report, kept []Kept, err error) {
	own, kept, err := p.OfSession(ctx, p.Console.Current(ctx, s))
	if err != nil {
		return Report{}, nil, err
	}
	for _, c := range own {
		if err := c.purgeable(); err != nil {
			return Report{}, nil, err
		}
		report, err := survey(ctx, c, sdk.ConversationRequest{ID: c.ID})
		if err != nil {
			return Report{}, nil, err
		}
		all.add(report)
	}
	return all, kept, nil
}

// EraseSession purges the conversations that began in a stopped session. The
// report's residue includes a conversation that had jobs and was never identified.
// A confirmed plan binds it to those conversations, and not to their files, since an agent writes more as it exits.
func (p *Purger) EraseSession(ctx context.Context, s session.Session, confirmed *Report) (Report, []Kept, error) {
	own, kept, err := p.OfSession(ctx, s)
	if err != nil {
		return Report{}, nil, err
	}
	for _, c := range own {
		if confirmed != nil && !slices.Contains(confirmed.Conversations, c.ID) {
			return Report{}, nil, fmt.Errorf("conversation %s was not in the plan that you saw, so nothing was erased: run this again", c.ID)
		}
	}
	var all Report
	if len(s.Conversations) == 0 && len(s.Typed) > 0 && !s.Adopted {
		all.Residue = []Residue{{s.Spec.Folder, "the session's conversation was never proven, so mam erases none: find it with `mam conversation list`"}}
	}
	for _, c := range own {
		report, err := p.Erase(ctx, c, nil)
		if all.add(report); err != nil {
			return all, kept, err
		}
	}
	return all, kept, nil
}

// Forget removes a stopped session's row.
func (p *Purger) Forget(ctx context.Context, s session.Session) error {
	return p.Registry.Update(ctx, func(tx *registry.Tx) error {
		now, err := tx.Session(ctx, s.ID)
		switch {
		case errors.Is(err, registry.ErrNotFound):
			return nil
		case err != nil:
			return err
		case now.Status != session.Stopped || !now.Changed.Equal(s.Changed):
			return fmt.Errorf("%s has been resumed meanwhile, and is kept", s.Name)
		}
		return tx.RemoveSession(ctx, s.ID)
	})
}

// ownRecords names mam's own files that hold the prompts and results of a conversation's jobs.
func (p *Purger) ownRecords(ctx context.Context, id sdk.ConversationID) ([]string, error) {
	sessions, err := p.Registry.SessionsThatHeld(ctx, id)
	var files []string
	for _, s := range sessions {
		if len(s.Typed) == 0 {
			continue
		}
		for _, file := range []string{p.Registry.Path(), p.Registry.Path() + "-wal", filepath.Join(s.Spec.Folder, job.Mailboxes)} {
			if _, err := os.Lstat(file); err == nil {
				files = append(files, file)
			}
		}
	}
	return union(files, nil), err
}
