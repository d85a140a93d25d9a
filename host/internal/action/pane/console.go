// Package pane is mam's eyes and hands at a session: it joins the process table,
// the multiplexer and the adapter into one look, and sends keys only after one.
package pane

import (
	"context"
	"sync"
	"sync/atomic"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
)

// Console reaches sessions through what each has recorded. It is safe for concurrent use.
type Console struct {
	Keyboard
	registry *registry.Registry
	plugins  *adapter.Pool

	mu    sync.Mutex
	lanes map[laneKey]*lane
	// listeners are those of the open ears, and listening is their number.
	listeners map[session.Server][]*listener
	listening atomic.Int64
}

// NewConsole returns a console.
func NewConsole(r *registry.Registry, plugins *adapter.Pool) *Console {
	c := &Console{
		registry: r, plugins: plugins, lanes: map[laneKey]*lane{}, listeners: map[session.Server][]*listener{},
	}
	c.Terminal = terminal{c}
	return c
}

// Mux returns a session's multiplexer.
func Mux(s session.Session) mux.Mux { return backend.New(s.Run.Server) }

// Target names the adapter and the agent home that a session was started with.
func Target(spec session.Spec) adapter.Target {
	return adapter.Target{Plugin: spec.Plugin, Vars: spec.Vars, Options: spec.Options}
}

// Adapter returns a session's adapter.
func (c *Console) Adapter(ctx context.Context, s session.Session) (*adapter.Agent, error) {
	return c.plugins.Open(ctx, Target(s.Spec))
}

// laneKey names the sessions that one request to a multiplexer and one to an adapter can serve.
// Lanes run side by side, so that a frozen server or plugin holds up only its own.
type laneKey struct {
	server session.Server
	target string
}

func laneOf(s session.Session) laneKey { return laneKey{s.Run.Server, Target(s.Spec).Key()} }

// byLane runs a batch call on each lane's sessions, and returns the answers in the sessions' order.
func byLane[T any](sessions []session.Session, call func([]session.Session) []T) []T {
	places := map[laneKey][]int{}
	for i, s := range sessions {
		key := laneOf(s)
		places[key] = append(places[key], i)
	}
	answers := make([]T, len(sessions))
	var wg sync.WaitGroup
	for _, indexes := range places {
		wg.Go(func() {
			batch := make([]session.Session, len(indexes))
			for n, i := range indexes {
				batch[n] = sessions[i]
			}
			for n, answer := range call(batch) {
				answers[indexes[n]] = answer
			}
		})
	}
	wg.Wait()
	return answers
}
