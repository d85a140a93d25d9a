// Package fleettest runs workers inside a test's own process. Each has the real protocol, a registry of its own and a
// real broker, and only what it does with a step is played: for faults that no real one has, and for great numbers.
package fleettest

import (
	"context"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/remote"
)

// Play returns a step's outcome. Its context ends when the step is recalled. It is not asked about a probe.
type Play func(context.Context, job.Lease) fleet.Outcome

// Start returns once a worker serves, which it does until the test ends.
func Start(t testing.TB, broker config.Broker, name string, offer fleet.Offer, play Play) {
	r, err := registry.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Error(err)
		return
	}
	log, serving := hclog.NewNullLogger(), make(chan struct{})
	serve := sync.OnceFunc(func() { close(serving) })
	w := &remote.Worker{
		Registry: r, Jobs: dispatch.New(dispatch.Options{Registry: r, Log: log}), Dial: remote.DialMQTT, Log: log,
		Name: name, Broker: broker, Steps: steps{r, offer, play},
		Supervise: func(context.Context) error { return nil }, Say: func(string, ...any) { serve() },
		Request: func(_ session.Name, prompt []byte, limits job.Terms) dispatch.Request {
			return dispatch.Request{Prompt: prompt, Terms: limits}
		},
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		defer r.Close()
		defer serve()
		if err := w.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	<-serving
}

type steps struct {
	registry *registry.Registry
	offer    fleet.Offer
	play     Play
}

func (steps) Open(context.Context) error { return nil }
func (steps) Close(context.Context)      {}

func (s steps) Offer(context.Context) (fleet.Offer, error) { return s.offer, nil }

func (s steps) Do(ctx, wanted context.Context, m registry.Mirror) error {
	var outcome fleet.Outcome
	if m.Step.Lease.Errand != job.Probe {
		outcome = s.play(wanted, m.Step.Lease)
	}
	if ctx.Err() != nil {
		return nil
	}
	_, err := s.registry.ChangeMirror(ctx, m, func(_ *registry.Tx, m *registry.Mirror) error {
		m.Step.Outcome = outcome
		m.Step.Finish()
		return nil
	})
	return err
}
