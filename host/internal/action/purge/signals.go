package purge

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// forgetSignals erases what hooks have sent of some conversations, from agents that have moved on to another
// or went down with their keeper. A session may have held one without mam's seeing it, so its id counts too.
func (p *Purger) forgetSignals(ctx context.Context, ids []sdk.ConversationID) error {
	sessions, err := p.Registry.Sessions(ctx, registry.Everywhere)
	for _, s := range sessions {
		err = errors.Join(err, spool.In(s.Run.Dir).Forget(ctx, func(payload []byte) bool {
			return slices.ContainsFunc(ids, func(id sdk.ConversationID) bool {
				same := func(c session.Conversation) bool { return strings.EqualFold(string(c.ID), string(id)) }
				return slices.ContainsFunc(s.Conversations, same) || bytes.Contains(payload, []byte(id))
			})
		}))
	}
	return err
}
