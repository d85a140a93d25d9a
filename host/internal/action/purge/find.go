package purge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Home is one installation of an agent.
type Home struct {
	// Agent is its name, as --agent takes it.
	Agent   string
	Adapter *adapter.Agent
	vars    map[string]string
	command []string
}

// Conversation is an id, with the home that it was looked for in and what that home has of it.
type Conversation struct {
	Home
	sdk.Verification
	// Copies name the other agents, served by the same adapter, whose homes store it too.
	Copies []string
}

// Query asks about a folder's conversations, or one of them.
type Query struct {
	// Agent may be empty.
	Agent  string
	Folder string
}

// homes returns the homes that some sessions recorded, and then those that the caller's environment names.
func (p *Purger) homes(ctx context.Context, q Query, sessions []session.Session) ([]Home, error) {
	var specs []session.Spec
	for _, s := range sessions {
		if q.Agent == "" || strings.EqualFold(q.Agent, s.Spec.Agent) {
			specs = append(specs, s.Spec)
		}
	}
	names := []string{strings.ToLower(q.Agent)}
	if q.Agent == "" {
		names = nil
		for _, plugin := range p.Plugins.Plugins() {
			names = append(names, plugin.Name)
		}
		names = append(names, slices.Sorted(maps.Keys(p.Config.Agents))...)
	}
	var failures []error
	for _, name := range names {
		entry := p.Config.Agent(name)
		description, err := p.Plugins.Describe(ctx, entry.Plugin)
		failures = append(failures, err)
		if err == nil {
			specs = append(specs, session.Spec{
				Agent: name, Plugin: entry.Plugin, Options: entry.Options, Command: entry.Command,
				Vars: adapter.Vars(description, entry.Over(p.Environ), q.Folder),
			})
		}
	}
	var homes []Home
	for _, spec := range specs {
		home, err := p.open(ctx, spec)
		failures = append(failures, err)
		if err == nil && !slices.ContainsFunc(homes, home.same) {
			homes = append(homes, home)
		}
	}
	return homes, errors.Join(failures...)
}

func (p *Purger) open(ctx context.Context, spec session.Spec) (Home, error) {
	agent, err := p.Plugins.Open(ctx, pane.Target(spec))
	return Home{Agent: spec.Agent, Adapter: agent, vars: spec.Vars, command: spec.Command}, err
}

func (h Home) same(other Home) bool {
	return h.Adapter.Plugin.Name == other.Adapter.Plugin.Name &&
		maps.Equal(h.Adapter.Home.Roots, other.Adapter.Home.Roots) &&
		maps.Equal(h.Adapter.Home.Options, other.Adapter.Home.Options)
}

// Find chooses the home that has any trace of an id. A home that a session recorded
// for the conversation comes before the one that the caller's environment names.
func (p *Purger) Find(ctx context.Context, id sdk.ConversationID, q Query) (Conversation, error) {
	sessions, err := p.Registry.SessionsThatHeld(ctx, id)
	if err != nil {
		return Conversation{}, err
	}
	homes, unseen := p.homes(ctx, q, sessions)
	found := make([]Conversation, len(homes))
	failures := make([]error, len(homes))
	var wg sync.WaitGroup
	for i, home := range homes {
		wg.Go(func() {
			found[i].Home = home
			found[i].Verification, failures[i] = home.Adapter.Verify(ctx, sdk.VerifyRequest{ID: id, Folder: q.Folder})
		})
	}
	wg.Wait()
	unseen = errors.Join(append(failures, unseen)...)

	wellFormed := slices.DeleteFunc(found, func(c Conversation) bool { return !c.WellFormed })
	traced := slices.DeleteFunc(slices.Clone(wellFormed), func(c Conversation) bool { return !c.Trace && !c.Exists })
	var copies []string
	if q.Agent != "" {
		copies = p.copies(ctx, id, q, homes)
	}
	switch {
	// Homes share temporary folders, so a purge from the wrong one would take a part, and miss the holder.
	case len(copies) > 0 && !slices.ContainsFunc(traced, func(c Conversation) bool { return c.Exists }):
		return Conversation{}, fmt.Errorf("conversation %s is stored in the home of %s, not of %s: use --agent %[2]s",
			id, copies[0], q.Agent)
	case len(traced) > 0:
		if unseen != nil {
			p.Log.Warn("not every agent could be asked", "error", unseen)
		}
		chosen, err := p.choose(traced)
		chosen.Copies = copies
		return chosen, err
	case unseen != nil:
		return Conversation{}, fmt.Errorf("look for conversation %.100q: %w", id, unseen)
	case len(wellFormed) == 0 && q.Agent != "":
		return Conversation{}, fmt.Errorf("%.100q is not a whole conversation id of %s: "+
			"`mam conversation list` shows them", id, q.Agent)
	case len(wellFormed) == 0:
		return Conversation{}, fmt.Errorf("%.100q is not a whole conversation id of any agent: "+
			"`mam conversation list` shows them", id)
	case q.Agent == "" && len(sessions) == 0:
		return Conversation{}, fmt.Errorf("no agent has any trace of conversation %.100q: "+
			"check the id with `mam conversation list`, or name the agent with --agent", id)
	}
	return wellFormed[0], nil
}

func (p *Purger) choose(traced []Conversation) (Conversation, error) {
	// Two homes may share a temporary folder, so a trace alone says less than the conversation itself.
	first := max(0, slices.IndexFunc(traced, func(c Conversation) bool { return c.Exists }))
	chosen := traced[first]
	for i, other := range traced {
		switch stored := other.Exists && i != first; {
		case other.Adapter.Plugin.Name != chosen.Adapter.Plugin.Name, stored && other.Agent != chosen.Agent:
			return Conversation{}, fmt.Errorf("both %s and %s have a conversation %s: choose one with --agent",
				chosen.Agent, other.Agent, chosen.ID)
		case stored:
			const again = "a second home stores the conversation too: after a purge, run it again for that one"
			p.Log.Warn(again, "agent", other.Agent)
		}
	}
	return chosen, nil
}

// copies names the other agents with the adapter of the query's, whose homes store a conversation.
func (p *Purger) copies(ctx context.Context, id sdk.ConversationID, q Query, asked []Home) (agents []string) {
	plugin := p.Config.Agent(q.Agent).Plugin
	for _, name := range union(slices.Collect(maps.Keys(p.Config.Agents)), []string{plugin}) {
		if strings.EqualFold(name, q.Agent) || p.Config.Agent(name).Plugin != plugin {
			continue
		}
		// An agent that the user did not name must not fail the command.
		homes, _ := p.homes(ctx, Query{Agent: name, Folder: q.Folder}, nil)
		if len(homes) == 0 || slices.ContainsFunc(asked, homes[0].same) {
			continue
		}
		if found, err := homes[0].Adapter.Verify(ctx, sdk.VerifyRequest{ID: id}); err == nil && found.Exists {
			agents = append(agents, name)
		}
	}
	return agents
}
