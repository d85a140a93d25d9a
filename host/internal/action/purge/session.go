package purge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Foresee returns what erasing a share would do, or the error that would refuse it. It changes no file.
func (p *Purger) Foresee(ctx context.Context, share Share, ahead Outlook) (Report, error) {
	all := Report{Residue: slices.Clone(share.Lost)}
	for _, c := range share.Own {
		report, _, err := p.plan(ctx, c, ahead)
		if err != nil {
			return Report{}, err
		}
		all.add(report)
		if !report.blocked() {
			ahead.erased = slices.Concat(all.Subagents, ahead.erased, []sdk.ConversationID{c.ID})
		}
	}
	return all, nil
}

// PlanSession returns what a stop and a purge would take of a session as it is now, or what would refuse them.
func (p *Purger) PlanSession(ctx context.Context, s session.Session) (Report, []Kept, error) {
	if err := p.Registry.Unfenced(ctx, registry.SessionFence(s.Workspace, s.Name)); err != nil {
		return Report{}, nil, err
	}
	share, err := p.OfSession(ctx, p.Console.Current(ctx, s))
	if err != nil {
		return Report{}, nil, err
	}
	report, err := p.Foresee(ctx, share, Outlook{Stopped: []session.ID{s.ID}})
	return report, share.KeptAfter(report), err
}

// Rediscover records where a stopped session's last job went, which may be a conversation that
// nobody saw the agent open. If the adapter cannot say, a job with no conversation is residue.
func (p *Purger) Rediscover(ctx context.Context, s session.Session) session.Session {
	s, err := p.Console.Pin(ctx, s)
	if err != nil {
		p.Log.Warn("the session's conversation could not be looked for", "session", s.Name, "error", err)
	}
	return s
}

// EraseSession purges the conversations that began in a stopped session.
// A confirmed plan binds it to those conversations, and not to their files, since an agent writes more as it exits.
func (p *Purger) EraseSession(ctx context.Context, s session.Session, confirmed *Report) (Report, []Kept, error) {
	s = p.Rediscover(ctx, s)
	share, err := p.OfSession(ctx, s)
	if err != nil {
		return Report{}, nil, err
	}
	for _, c := range share.Own {
		if confirmed != nil && !slices.Contains(confirmed.Conversations, c.ID) {
			const grown = "conversation %s was not in the plan that you saw, so nothing was erased: run this again"
			return Report{}, nil, fmt.Errorf(grown, c.ID)
		}
	}
	all := Report{Residue: share.Lost}
	for _, c := range share.Own {
		report, err := p.Erase(ctx, c, nil)
		all.add(report)
		if err != nil {
			return all, share.KeptAfter(all), err
		}
	}
	return all, share.KeptAfter(all), nil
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
		mailboxes := filepath.Join(s.Spec.Folder, job.Mailboxes)
		for _, file := range []string{p.Registry.Path(), p.Registry.Path() + "-wal", mailboxes} {
			if _, err := os.Lstat(file); err == nil {
				files = append(files, file)
			}
		}
	}
	return union(files, nil), err
}
