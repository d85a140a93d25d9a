package purge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Kept is a conversation that a session held, or may have, and that is not the session's to erase.
type Kept struct {
	ID     sdk.ConversationID `json:"id"`
	Reason string             `json:"reason"`
}

// Share is a session's conversations, sorted by what a purge of the session does with them.
type Share struct {
	// Own began in the session. The newest comes first, since a fork must go before its original.
	Own  []Conversation
	Kept []Kept
	// Lost is what the session has stored and mam cannot reach.
	Lost []Residue
}

// OfSession sorts a session's conversations.
func (p *Purger) OfSession(ctx context.Context, s session.Session) (Share, error) {
	home, err := p.open(ctx, s.Spec)
	if err != nil {
		return Share{}, err
	}
	var share Share
	conversations := slices.Clone(s.Conversations)
	slices.Reverse(conversations)
	slices.SortStableFunc(conversations, func(a, b session.Conversation) int { return b.Seen.Compare(a.Seen) })
	for i, c := range conversations {
		if !c.BeganHere {
			if c.Erasure == nil {
				share.Kept = append(share.Kept, Kept{c.ID, "it is not proven to have begun in this session"})
			}
			continue
		}
		found, err := home.Adapter.Verify(ctx, sdk.VerifyRequest{ID: c.ID, Folder: s.Spec.Folder})
		if err != nil {
			return Share{}, err
		}
		conversations[i].Stored = c.Stored || found.Exists
		share.place(s, c, Conversation{Home: home, Verification: found})
		if c.Erasure != nil && !found.Exists {
			if err := share.recallCopies(ctx, home, c); err != nil {
				return Share{}, err
			}
		}
	}
	if err := p.keepUnseen(ctx, home, s, &share); err != nil {
		return Share{}, err
	}
	if p.jobUnaccounted(ctx, s, conversations) {
		const why = "the session had a job, and mam never found the conversation that took it: " +
			"look for it with `mam conversation list`"
		share.Lost = append(share.Lost, Residue{s.Spec.Folder, why})
	}
	return share, nil
}

// keepUnseen names the conversations that may have come and gone in a session's pane between two looks.
// They may as well be the user's own, from another terminal, so they are never erased.
func (p *Purger) keepUnseen(ctx context.Context, home Home, s session.Session, share *Share) error {
	listed, err := home.Adapter.List(ctx, s.Spec.Folder)
	if err != nil && !errors.Is(err, sdk.ErrUnsupported) {
		p.Log.Warn("the folder's other conversations could not be listed", "session", s.Name, "error", err)
	}
	for _, c := range listed {
		held := slices.ContainsFunc(s.Conversations, func(own session.Conversation) bool { return own.ID == c.ID })
		if held || !c.Updated.After(s.Created) || s.AtRest() && c.Updated.After(s.Changed) {
			continue
		}
		holders, err := p.Registry.SessionsThatHeld(ctx, c.ID)
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			const why = "it was used in this folder since the session was created, " +
				"but mam did not see it in the pane, so it may be another's"
			share.Kept = append(share.Kept, Kept{c.ID, why})
		}
	}
	return nil
}

// place sorts one conversation that began in a session.
func (share *Share) place(s session.Session, c session.Conversation, found Conversation) {
	lose := func(path, format string, args ...any) {
		share.Lost = append(share.Lost, Residue{path, fmt.Sprintf(format, args...)})
	}
	switch {
	case !found.WellFormed:
		share.Kept = append(share.Kept, Kept{c.ID, "its adapter no longer recognises the id"})
		lose(s.Spec.Folder, "the adapter no longer recognises %s: delete it with the agent's own means", c.ID)
	case found.Belongs == sdk.No:
		share.Kept = append(share.Kept, Kept{c.ID, "it belongs to " + found.Folder})
		lose(found.Folder, "%s began in this session, but the agent places it in this other folder. "+
			"Erase it with: mam conversation purge %[1]s", c.ID)
	case c.Stored && !found.Exists && c.Erasure == nil:
		lose(s.Spec.Folder, "%s is not where the agent stored it, and mam did not erase it: "+
			"it may have been moved", c.ID)
		fallthrough
	default:
		share.Own = append(share.Own, found)
	}
}

// jobUnaccounted reports whether a session took a job that none of its conversations, newest first, can hold.
func (p *Purger) jobUnaccounted(ctx context.Context, s session.Session, conversations []session.Conversation) bool {
	stored := func(c session.Conversation) bool { return c.Stored || c.Erasure != nil }
	anyStored := slices.ContainsFunc(conversations, stored)
	if anyStored && stored(conversations[0]) {
		return false
	}
	return slices.ContainsFunc(s.Typed, func(line session.TypedLine) bool {
		j, err := p.Registry.Job(ctx, job.ID(line.Job))
		if err != nil || len(conversations) == 0 {
			return !anyStored
		}
		return j.Delivery.Taken && (!anyStored || j.Delivery.LastKey.After(conversations[0].Seen))
	})
}

// Spare moves a conversation from those that are erased to those that are kept.
func (share *Share) Spare(id sdk.ConversationID, reason string) {
	share.Own = slices.DeleteFunc(share.Own, func(c Conversation) bool { return c.ID == id })
	share.Kept = append(share.Kept, Kept{id, reason})
}

// KeptAfter returns those that are kept, less any that purges take along with another.
func (share Share) KeptAfter(purges ...Report) []Kept {
	return slices.DeleteFunc(slices.Clone(share.Kept), func(k Kept) bool {
		return slices.ContainsFunc(purges, func(r Report) bool { return slices.Contains(r.Subagents, k.ID) })
	})
}
