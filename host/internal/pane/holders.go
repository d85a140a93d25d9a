package pane

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mam.local/mam/host/internal/adapter"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/text"
	"mam.local/mam/sdk"
)

// HeldError refuses a conversation that is in use, or may be.
type HeldError struct {
	ID  sdk.ConversationID
	Use sdk.Use
}

func (e *HeldError) Error() string {
	reasons := make([]string, len(e.Use.Holders))
	for i, h := range e.Use.Holders {
		if reasons[i] = text.Line(h.Reason, 300); h.PID != 0 {
			reasons[i] = fmt.Sprintf("pid %d: %s", h.PID, reasons[i])
		}
	}
	is := "is in use"
	if e.Use.InUse != sdk.Yes {
		is = "may be in use"
	}
	return fmt.Sprintf("conversation %s %s (%s): end the holder, and try again", e.ID, is, strings.Join(reasons, "; "))
}

// Free returns a [*HeldError] unless a conversation certainly has no holder besides one session.
func (c *Console) Free(ctx context.Context, agent *adapter.Agent, id sdk.ConversationID, besides session.ID) error {
	use, _, err := c.InUse(ctx, agent, id, besides)
	if err == nil && use.InUse != sdk.No {
		return &HeldError{id, use}
	}
	return err
}

// InUse asks mam's own sessions, and then the adapter, who holds a conversation.
// It also returns the request, for a caller with more to ask about the same moment.
func (c *Console) InUse(ctx context.Context, agent *adapter.Agent, id sdk.ConversationID, besides session.ID) (sdk.Use, sdk.ConversationRequest, error) {
	req := sdk.ConversationRequest{ID: id, Held: map[int]sdk.ConversationID{}}
	sessions, err := c.registry.Sessions(ctx, registry.Everywhere)
	if err != nil {
		return sdk.Use{}, req, err
	}
	sessions = slices.DeleteFunc(sessions, func(s session.Session) bool {
		return s.ID == besides || s.Spec.Plugin != agent.Plugin.Name || s.Run.Agent.Life() == proc.Gone && s.Owner.Life() == proc.Gone
	})
	var own []sdk.Holder
	fence, standing, err := c.registry.Fence(ctx, registry.ConversationFence(agent.Plugin.Name, id))
	if err != nil {
		return sdk.Use{}, req, err
	}
	if standing && fence.Owner.PID != os.Getpid() {
		own = append(own, sdk.Holder{PID: fence.Owner.PID, Reason: fence.Purpose})
	}
	for i, found := range c.Discover(ctx, sessions) {
		s := sessions[i]
		if found.ID != "" {
			req.Held[s.Run.Agent.PID] = found.ID
			if s, err = c.Record(ctx, s, found.Discovery); err != nil {
				return sdk.Use{}, req, err
			}
		}
		if strings.EqualFold(string(s.Conversation().ID), string(id)) {
			own = append(own, sdk.Holder{PID: s.Run.Agent.PID, Reason: fmt.Sprintf("mam's session %s in %s", s.Name, s.Workspace)})
		}
	}
	if req.Processes, err = AllProcesses(ctx, agent.Home); err != nil {
		return sdk.Use{}, req, err
	}
	use := Ask(ctx, agent, req)
	if len(own) > 0 {
		others := slices.DeleteFunc(use.Holders, func(h sdk.Holder) bool {
			return slices.ContainsFunc(own, func(o sdk.Holder) bool { return o.PID == h.PID })
		})
		use = sdk.Use{InUse: sdk.Yes, Holders: append(own, others...)}
	}
	return use, req, nil
}

// Ask asks the adapter alone who holds a conversation. An adapter that fails rules nothing out.
func Ask(ctx context.Context, agent *adapter.Agent, req sdk.ConversationRequest) sdk.Use {
	use, err := agent.InUse(ctx, req)
	if err != nil {
		return sdk.Use{InUse: sdk.Unknown, Holders: []sdk.Holder{{Reason: err.Error()}}}
	}
	return use
}
