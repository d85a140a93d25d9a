package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// evidence is what a person needs to see why a job stalled or ended badly.
type evidence struct{ screen, lastReply string }

// evidenceWait keeps a frozen multiplexer or adapter from making an ending late.
const evidenceWait = time.Second

func (d *Dispatcher) gather(ctx context.Context, s session.Session) evidence {
	if s.Run.Pane.ID == "" {
		return evidence{}
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceWait)
	defer cancel()
	var seen evidence
	var wg sync.WaitGroup
	wg.Go(func() { seen.screen = text.Screen(d.Console.Look(ctx, s).Screen) })
	if s, _ := d.Console.Pin(ctx, s); s.Conversation().ID != "" {
		if agent, err := d.Console.Adapter(ctx, s); err == nil {
			usage, _ := agent.Usage(ctx, s.Conversation().ID)
			seen.lastReply = text.Clean(usage.LastReply)
		}
	}
	wg.Wait()
	return seen
}

// witness gathers and keeps the evidence of a job whose session is not at hand.
func (d *Dispatcher) witness(ctx context.Context, id job.ID) {
	if j, s, err := d.load(ctx, id); err == nil && s.Run.Agent == j.Process {
		d.keep(ctx, id, d.gather(ctx, s))
	}
}

// keep stores evidence. A failure must not hold up what it is evidence of.
func (d *Dispatcher) keep(ctx context.Context, id job.ID, e evidence) {
	if e == (evidence{}) {
		return
	}
	err := d.Registry.Update(ctx, func(tx *registry.Tx) error {
		return errors.Join(tx.SaveText(ctx, id, registry.Screen, []byte(e.screen)),
			tx.SaveText(ctx, id, registry.LastReply, []byte(e.lastReply)))
	})
	if err != nil {
		d.Log.Warn("keep the screen", "job", id, "error", err)
	}
}
