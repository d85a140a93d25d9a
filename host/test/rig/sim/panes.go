package sim

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Panes stands in for the multiplexer and the adapters. Keys pass through the real [pane.Keyboard].
type Panes struct {
	pane.Keyboard
	// records stores conversations as the real console does.
	records *pane.Console

	mu     sync.Mutex
	agents map[proc.ID]*Agent
	shown  []string
}

func newPanes(r *registry.Registry) *Panes {
	p := &Panes{records: pane.NewConsole(r, nil), agents: map[proc.ID]*Agent{}}
	p.Terminal = p
	return p
}

// agent returns the agent of a session's present run, or nil.
func (p *Panes) agent(s session.Session) *Agent {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.agents[s.Run.Agent]
}

// state returns that of a session's agent.
func (p *Panes) state(s session.Session) (now State) {
	if a := p.agent(s); a != nil {
		a.Set(func(s *State) { now = *s })
	}
	return now
}

// Look shows the agent's state, unless its process has gone.
func (p *Panes) Look(_ context.Context, s session.Session) session.Look {
	now := p.state(s)
	look := session.Look{Observation: sdk.Observation{State: sdk.StateUnknown}, At: time.Now(), Err: now.Err}
	switch {
	case now.Err != nil:
	case s.Run.Agent.Life() == proc.Gone:
		look.Screen, look.Drift = now.Screen, session.AgentExited
	default:
		look.Observation, look.Screen, look.Background = now.Observation, now.Screen, now.Background
		look.Reading = p.Reading(s)
	}
	return look
}

// LookAtAll looks at each session, and discovers its conversation.
func (p *Panes) LookAtAll(ctx context.Context, all []session.Session) (looks []session.Look, _ []pane.Finding) {
	for _, s := range all {
		looks = append(looks, p.Look(ctx, s))
	}
	return looks, p.Discover(ctx, all)
}

// Reading is true of an agent that is neither frozen nor dead.
func (p *Panes) Reading(s session.Session) bool { return s.Run.Agent.Life() == proc.Alive }

// Type gives the agent a stroke.
func (p *Panes) Type(_ context.Context, s session.Session, stroke sdk.Stroke) error {
	return p.agent(s).take(stroke)
}

// Answer closes an agent's dialog, if that is the one meant.
func (p *Panes) Answer(_ context.Context, s session.Session, dialog sdk.Dialog, answer string) (err error) {
	p.agent(s).Set(func(now *State) {
		switch {
		case now.TypeErr != nil:
			err = now.TypeErr
		case now.State != sdk.StateBlocked || now.Dialog.ID != dialog.ID:
			err = pane.ErrChanged
		case now.LostEnters > 0:
			now.LostEnters--
		default:
			now.Close(answer)
		}
	})
	return err
}

// Discover finds each agent's conversation.
func (p *Panes) Discover(_ context.Context, all []session.Session) (found []pane.Finding) {
	for _, s := range all {
		found = append(found, pane.Finding{Discovery: p.state(s).Conversation})
	}
	return found
}

// Record stores a discovery.
func (p *Panes) Record(ctx context.Context, s session.Session, found sdk.Discovery) (session.Session, error) {
	return p.records.Record(ctx, s, found)
}

// Pin discovers a session's conversation and records it.
func (p *Panes) Pin(ctx context.Context, s session.Session) (session.Session, error) {
	return p.Record(ctx, s, p.state(s).Conversation)
}

// Usage returns the agent's.
func (p *Panes) Usage(_ context.Context, s session.Session) (sdk.Usage, error) {
	return p.state(s).Usage, nil
}

// Denials returns the agent's.
func (p *Panes) Denials(_ context.Context, s session.Session) ([]sdk.Denial, error) {
	return p.state(s).Denials, nil
}

// Label does nothing, as on tmux.
func (*Panes) Label(context.Context, session.Session) {}

var errNoPlugin = errors.New("no plugin runs in a bubble")

// Adapter fails.
func (*Panes) Adapter(context.Context, session.Session) (*adapter.Agent, error) {
	return nil, errNoPlugin
}

// Free fails.
func (*Panes) Free(context.Context, *adapter.Agent, sdk.ConversationID, session.ID) error {
	return errNoPlugin
}

func (p *Panes) show(_ context.Context, _ session.Session, title, body string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shown = append(p.shown, title+": "+body)
	return nil
}

// Told returns the messages that the multiplexer has shown the person and that hold some words.
func (p *Panes) Told(words string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.shown), func(message string) bool {
		return !strings.Contains(message, words)
	})
}

func (p *Panes) close() {
	for _, a := range p.agents {
		a.Die()
	}
}
