package pane

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Finding is the conversation that a pane holds, or why the adapter could not say.
type Finding struct {
	sdk.Discovery
	Err error
}

// Discover finds the conversation that each session holds now. It needs no multiplexer.
func (c *Console) Discover(ctx context.Context, sessions []session.Session) []Finding {
	return c.discover(ctx, sessions, scanOf(sessions...))
}

func (c *Console) discover(ctx context.Context, sessions []session.Session, scan scanner) []Finding {
	return byLane(sessions, func(batch []session.Session) []Finding {
		var found []sdk.Discovery
		agent, err := c.Adapter(ctx, batch[0])
		if err == nil {
			// A plugin takes as long to start as the processes take to read.
			var warming sync.WaitGroup
			defer warming.Wait()
			warming.Go(func() { agent.Warm(ctx) })
		}
		table, scanErr := scan()
		err = errors.Join(err, scanErr)
		if err == nil {
			panes := make([]sdk.Pane, len(batch))
			lists := make([][]sdk.Process, len(batch))
			for i, s := range batch {
				panes[i] = describe(s, agentFamily(table, s))
				lists[i] = panes[i].Processes
			}
			addHoldings(ctx, agent.Home, lists...)
			found, err = agent.Discover(ctx, panes)
		}
		findings := make([]Finding, len(batch))
		for i := range findings {
			findings[i].Err = err
			if err == nil && !outdated(batch[i], found[i]) {
				findings[i].Discovery = found[i]
			}
		}
		return findings
	})
}

// outdated reports whether a session at rest knows better than a discovery. It was last followed while its agent
// ran, so only a conversation that it has never seen is news. And once its own is erased, that would be a copy.
func outdated(s session.Session, found sdk.Discovery) bool {
	known := func(c session.Conversation) bool { return c.ID == found.ID }
	left := found.ID != s.Conversation().ID && slices.ContainsFunc(s.Conversations, known)
	return s.Run.Agent.PID == 0 && (left || s.Conversation().Erasure != nil)
}

// Current returns a session with the conversation that its agent holds now, or last held, and records nothing.
func (c *Console) Current(ctx context.Context, s session.Session) session.Session {
	s.Follow(c.Discover(ctx, []session.Session{s})[0].Discovery, time.Now().UTC())
	return s
}

// Pin discovers a session's conversation and records it.
func (c *Console) Pin(ctx context.Context, s session.Session) (session.Session, error) {
	finding := c.Discover(ctx, []session.Session{s})[0]
	// A session at rest was pinned as it stopped, and does not depend on a second look.
	settled := s.Run.Agent.PID == 0 && s.Conversation().ID != ""
	if finding.Err != nil && !settled {
		return s, finding.Err
	}
	return c.Record(ctx, s, finding.Discovery)
}

// Record stores a discovery, if it is news and the session still runs the process that it was made in.
func (c *Console) Record(ctx context.Context, s session.Session, found sdk.Discovery) (session.Session, error) {
	if trial := s; !trial.Follow(found, time.Now().UTC()) {
		return s, nil
	}
	changed, err := c.registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		if now.Run.Agent != s.Run.Agent {
			return nil
		}
		if found.Origin == sdk.OriginHere {
			others, err := tx.SessionsThatHeld(ctx, found.ID)
			if err != nil {
				return err
			}
			// Whatever the adapter makes of the timing, a conversation that another session knew
			// first did not begin here.
			if slices.ContainsFunc(others, func(other session.Session) bool { return other.ID != s.ID }) {
				found.Origin = sdk.OriginElsewhere
			}
		}
		now.Follow(found, time.Now().UTC())
		return nil
	})
	if err != nil {
		return s, err
	}
	return changed, nil
}
