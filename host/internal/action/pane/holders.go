package pane

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// HeldError refuses a conversation that is in use, or may be.
type HeldError struct {
	ID  sdk.ConversationID
	Use sdk.Use
	// Sessions are those of mam's own among the holders.
	Sessions []session.Name
}

func (e *HeldError) Error() string {
	reasons := make([]string, len(e.Use.Holders))
	for i, h := range e.Use.Holders {
		reasons[i] = text.Line(h.Reason, 300)
		if h.PID != 0 {
			reasons[i] = fmt.Sprintf("pid %d: %s", h.PID, reasons[i])
		}
	}
	is := "is in use"
	if e.Use.InUse != sdk.Yes {
		is = "may be in use"
	}
	next := "end the holder"
	if len(e.Sessions) > 0 {
		next = fmt.Sprintf("stop that session with `mam stop %s`", e.Sessions[0])
	}
	return fmt.Sprintf("conversation %s %s (%s): %s, and try again", e.ID, is, strings.Join(reasons, "; "), next)
}

// Census is who may hold an agent's conversations at one moment.
type Census struct {
	agent     *adapter.Agent
	registry  *registry.Registry
	sessions  []session.Session
	processes []sdk.Process
	held      map[int]sdk.ConversationID
	leaving   []session.ID
}

// Free returns a [*HeldError] unless a conversation certainly has no holder besides one session.
func (c *Console) Free(ctx context.Context, agent *adapter.Agent, id sdk.ConversationID, besides session.ID) error {
	census, err := c.census(ctx, agent, besides, nil)
	if err != nil {
		return err
	}
	return census.Free(ctx, id)
}

// Census looks at every process, and at every live session of an agent's. Those that are
// leaving will have been stopped, so neither they nor their processes count as holders.
func (c *Console) Census(ctx context.Context, agent *adapter.Agent, leaving []session.ID) (Census, error) {
	return c.census(ctx, agent, 0, leaving)
}

func (c *Console) census(
	ctx context.Context, agent *adapter.Agent, besides session.ID, leaving []session.ID,
) (Census, error) {
	sessions, err := c.registry.Sessions(ctx, registry.Everywhere)
	if err != nil {
		return Census{}, err
	}
	sessions = slices.DeleteFunc(sessions, func(s session.Session) bool {
		ended := s.Run.Agent.Life() == proc.Gone && s.Owner.Life() == proc.Gone
		return s.ID == besides || s.Spec.Plugin != agent.Plugin.Name || ended
	})
	census := Census{agent: agent, registry: c.registry, sessions: sessions, leaving: leaving}
	census.held = map[int]sdk.ConversationID{}
	for i, found := range c.Discover(ctx, sessions) {
		if found.ID == "" || slices.Contains(leaving, sessions[i].ID) {
			continue
		}
		census.held[sessions[i].Run.Agent.PID] = found.ID
		sessions[i], err = c.Record(ctx, sessions[i], found.Discovery)
		if err != nil {
			return Census{}, err
		}
	}
	census.processes, err = AllProcesses(ctx, agent.Home)
	return census, err
}

// Request is the question about a conversation that an adapter is asked.
func (c Census) Request(id sdk.ConversationID) sdk.ConversationRequest {
	return sdk.ConversationRequest{ID: id, Processes: c.processes, Held: c.held}
}

// Free returns a [*HeldError] unless a conversation certainly has no holder.
// It asks mam's own records, and then the adapter.
func (c Census) Free(ctx context.Context, id sdk.ConversationID) error {
	fence, standing, err := c.registry.Fence(ctx, registry.ConversationFence(c.agent.Plugin.Name, id))
	if err != nil {
		return err
	}
	held := &HeldError{ID: id, Use: sdk.Use{InUse: sdk.No}}
	if standing && fence.Owner.PID != os.Getpid() {
		held.add(sdk.Yes, sdk.Holder{PID: fence.Owner.PID, Reason: fence.Purpose})
	}
	for _, s := range c.sessions {
		if strings.EqualFold(string(s.Conversation().ID), string(id)) && !slices.Contains(c.leaving, s.ID) {
			held.add(sdk.Yes, sdk.Holder{PID: s.Run.Agent.PID, Reason: sessionWords(s)})
			held.Sessions = append(held.Sessions, s.Name)
		}
	}
	use := Ask(ctx, c.agent, c.Request(id))
	if use.InUse != sdk.No && len(use.Holders) == 0 {
		held.add(use.InUse, sdk.Holder{Reason: "the adapter names no holder"})
	}
	for _, h := range use.Holders {
		s, ours := c.sessionOf(h.PID)
		switch {
		case use.InUse == sdk.No:
		case !ours:
			held.add(use.InUse, h)
		case !slices.Contains(c.leaving, s.ID) && !slices.Contains(held.Sessions, s.Name):
			held.add(use.InUse, sdk.Holder{PID: h.PID, Reason: sessionWords(s) + ": " + h.Reason})
			held.Sessions = append(held.Sessions, s.Name)
		}
	}
	if held.Use.InUse == sdk.No {
		return nil
	}
	return held
}

func (e *HeldError) add(certainty sdk.Answer, h sdk.Holder) {
	if e.Use.InUse != sdk.Yes {
		e.Use.InUse = certainty
	}
	if h.PID == 0 || !slices.ContainsFunc(e.Use.Holders, func(known sdk.Holder) bool { return known.PID == h.PID }) {
		e.Use.Holders = append(e.Use.Holders, h)
	}
}

func sessionWords(s session.Session) string {
	return fmt.Sprintf("mam's session %s in %s", s.Name, s.Workspace)
}

// sessionOf returns the session in whose pane a process runs.
func (c Census) sessionOf(pid int) (session.Session, bool) {
	// The count ends the walk should reused pids form a circle.
	for range c.processes {
		at := slices.IndexFunc(c.processes, func(p sdk.Process) bool { return p.PID == pid })
		if at < 0 || pid == 0 {
			break
		}
		for _, s := range c.sessions {
			if s.Run.Agent.PID == pid || s.Run.Keeper.PID == pid {
				return s, true
			}
		}
		pid = c.processes[at].Parent
	}
	return session.Session{}, false
}

// Ask asks the adapter alone who holds a conversation. An adapter that fails rules nothing out.
func Ask(ctx context.Context, agent *adapter.Agent, req sdk.ConversationRequest) sdk.Use {
	use, err := agent.InUse(ctx, req)
	if err != nil {
		return sdk.Use{InUse: sdk.Unknown, Holders: []sdk.Holder{{Reason: err.Error()}}}
	}
	return use
}
