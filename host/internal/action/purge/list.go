package purge

import (
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
)

// Listed is a conversation of a folder.
type Listed struct {
	sdk.Conversation
	Agent string
	// Session is the one that holds or last held it, if mam knows one.
	Session session.Name
}

// List returns a folder's conversations, newest first. Beside an error it returns those of the agents that answered.
func (p *Purger) List(ctx context.Context, q Query) ([]Listed, error) {
	sessions, err := p.Registry.Sessions(ctx, registry.Everywhere)
	if err != nil {
		return nil, err
	}
	sessions = slices.DeleteFunc(sessions, func(s session.Session) bool {
		return !folders.Same(s.Spec.Folder, q.Folder)
	})
	holders := map[sdk.ConversationID]session.Name{}
	for _, s := range sessions {
		for _, c := range s.Conversations {
			holders[c.ID] = s.Name
		}
	}
	homes, unseen := p.homes(ctx, q, sessions)
	var all []Listed
	seen := map[[2]string]bool{}
	for _, home := range homes {
		list, err := home.Adapter.List(ctx, q.Folder)
		if q.Agent != "" || !errors.Is(err, sdk.ErrUnsupported) {
			unseen = errors.Join(unseen, err)
		}
		for _, c := range list {
			if key := [2]string{home.Adapter.Plugin.Name, string(c.ID)}; !seen[key] {
				seen[key] = true
				all = append(all, Listed{c, home.Agent, holders[c.ID]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Listed) int { return b.Updated.Compare(a.Updated) })
	return all, unseen
}
