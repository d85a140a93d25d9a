package pane

import (
	"context"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

// At each pulse a server is asked who views the hidden dialogs, and at every other for the stamps of a crowd.
const pulseEvery = 500 * time.Millisecond

// join adds a listener to those of its server, who share one pulse.
func (c *Console) join(l *listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	server := l.session.Run.Server
	if _, begun := c.listeners[server]; !begun {
		go c.keepPulse(server)
	}
	c.listeners[server] = append(c.listeners[server], l)
	c.listening.Add(1)
}

func (c *Console) leave(l *listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	server := l.session.Run.Server
	c.listeners[server] = slices.DeleteFunc(c.listeners[server], func(other *listener) bool { return other == l })
	c.listening.Add(-1)
}

func (c *Console) crowded() bool { return c.listening.Load() >= crowd }

func (c *Console) keepPulse(server mux.Server) {
	ctx := context.Background()
	for odd := false; ; odd = !odd {
		time.Sleep(proc.UntilNext(pulseEvery))
		c.mu.Lock()
		listeners := slices.Clone(c.listeners[server])
		if len(listeners) == 0 {
			delete(c.listeners, server)
			c.mu.Unlock()
			return
		}
		c.mu.Unlock()
		if odd && c.crowded() {
			rouseRested(ctx, listeners)
		}
		reveal(ctx, slices.DeleteFunc(listeners, func(l *listener) bool { return l.hidden.Load() == 0 })...)
	}
}

// rouseRested has a look taken at each pane that has come to rest: an agent at work
// keeps drawing, and one at a dialog does not. The listeners share a server.
func rouseRested(ctx context.Context, listeners []*listener) {
	stamps, _ := Mux(listeners[0].session).Stamps(ctx, panesOf(listeners)) // the routine looks report a failure
	for i, stamp := range stamps {
		l := listeners[i]
		if stamp == l.stamp && stamp != l.rested {
			l.rested = stamp
			l.rouse()
		}
		l.stamp = stamp
	}
}

// reveal lets go of each hook that hides a dialog from a person. The listeners share a server.
func reveal(ctx context.Context, listeners ...*listener) {
	if len(listeners) == 0 {
		return
	}
	viewed, _ := Mux(listeners[0].session).Viewed(ctx, panesOf(listeners)) // as above
	for i, l := range listeners[:len(viewed)] {
		if viewed[i] {
			l.spool.LetGo(sdk.SignalID(l.hidden.Swap(0)))
		}
	}
}

func panesOf(listeners []*listener) []mux.Pane {
	panes := make([]mux.Pane, len(listeners))
	for i, l := range listeners {
		panes[i] = l.session.Run.Pane
	}
	return panes
}
