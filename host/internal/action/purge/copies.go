package purge

import (
	"context"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// A fork is a conversation in its own right, so a purge of its original never takes it.
// But it holds the original's messages, so that purge is no success while it is there.

// leaveCopies makes residue of a conversation's copies, but for those that will have been erased.
func (r *Report) leaveCopies(id sdk.ConversationID, erased []sdk.ConversationID) {
	r.copies = slices.DeleteFunc(r.copies, func(c sdk.Copy) bool { return slices.Contains(erased, c.ID) })
	for _, c := range r.copies {
		r.Residue = append(r.Residue, copyResidue(id, c))
	}
	if r.blocked() {
		r.Planned = nil
	}
}

// blocked reports whether erasing the conversation would break another.
func (r *Report) blocked() bool {
	return slices.ContainsFunc(r.copies, func(c sdk.Copy) bool { return c.Dependent })
}

func copyResidue(original sdk.ConversationID, c sdk.Copy) Residue {
	why := "conversation %s holds a copy of messages of %s. Erase it too with: mam conversation purge %[1]s"
	if c.Dependent {
		why = "conversation %s is a fork that needs the history of %s, so all of that stays. " +
			"Erase the fork first with: mam conversation purge %[1]s"
	}
	return Residue{c.Path, fmt.Sprintf(why, c.ID, original)}
}

// noteErasure tells the sessions that held a conversation that it is about to go, and which copies will outlast it.
func (p *Purger) noteErasure(ctx context.Context, c Conversation, plan Report) error {
	if !c.Exists {
		return nil
	}
	var erasure session.Erasure
	for _, other := range plan.copies {
		erasure.Copies = append(erasure.Copies, session.Copy{ID: other.ID, Path: other.Path})
	}
	return p.Registry.Update(ctx, func(tx *registry.Tx) error {
		for _, id := range append([]sdk.ConversationID{c.ID}, plan.Subagents...) {
			sessions, err := tx.SessionsThatHeld(ctx, id)
			if err != nil {
				return err
			}
			for _, s := range sessions {
				s.NoteErasure(id, erasure)
				if err := tx.SaveSession(ctx, s); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// recallCopies adds those that an earlier purge left, since an adapter finds them only by way of their original.
func (share *Share) recallCopies(ctx context.Context, home Home, c session.Conversation) error {
	for _, other := range c.Erasure.Copies {
		found, err := home.Adapter.Verify(ctx, sdk.VerifyRequest{ID: other.ID})
		if err != nil {
			return err
		}
		own := slices.ContainsFunc(share.Own, func(c Conversation) bool { return c.ID == other.ID })
		if found.Exists && !own {
			share.Lost = append(share.Lost, copyResidue(c.ID, sdk.Copy{ID: other.ID, Path: other.Path}))
		}
	}
	return nil
}
