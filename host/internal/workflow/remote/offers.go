package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// listener is an origin that wants a worker's beats.
type listener struct {
	every time.Duration
	// until is when its last call runs out.
	until time.Time
	// The last beat had offer and steps, and left at sent.
	offer fleet.Offer
	steps map[job.ID]openStep
	sent  time.Time
}

var errNoOrigin = errors.New("malformed: it names no origin")

// heed answers a call. One that gives no terms wants a single answer.
func (w *Worker) heed(ctx context.Context, got delivery) error {
	if !fitsTopic(got.Data.Origin) {
		return errNoOrigin
	}
	l := &listener{}
	if t := got.Data.Terms; t != nil {
		l.every, l.until = beatEvery(seconds(t.IdleTimeoutSec)), time.Now().Add(calledFor)
	}
	w.listeners[got.Data.Origin] = l
	return w.followSteps(ctx)
}

func (w *Worker) offer(ctx context.Context) (fleet.Offer, error) {
	if w.Steps == nil {
		return fleet.Offer{}, nil
	}
	return w.Steps.Offer(ctx)
}

// beat sends each origin the offer and its open steps, when it is time or any of that has changed.
func (w *Worker) beat(ctx context.Context, offered fleet.Offer, open []registry.Mirror) error {
	steps := map[string]map[job.ID]openStep{}
	for _, m := range open {
		if steps[m.Origin] == nil {
			steps[m.Origin] = map[job.ID]openStep{}
		}
		if w.listeners[m.Origin] == nil {
			w.listeners[m.Origin] = &listener{every: beatEvery(m.Step.Terms.Idle)}
		}
		steps[m.Origin][m.ID] = openStep{w.hands[keyOf(m)].sent, m.Step.Afar}
	}
	same := func(x, y openStep) bool { return x.Afar == y.Afar }
	for origin, l := range w.listeners {
		if time.Since(l.sent) >= l.every || !l.offer.Equal(offered) || !maps.EqualFunc(l.steps, steps[origin], same) {
			l.offer, l.steps, l.sent = offered, steps[origin], time.Now()
			if err := w.sendOffer(ctx, origin, false); err != nil {
				return err
			}
		}
		if len(l.steps) == 0 && time.Now().After(l.until) {
			delete(w.listeners, origin)
		}
	}
	return nil
}

func (w *Worker) sendOffer(ctx context.Context, origin string, leaving bool) error {
	l := w.listeners[origin]
	return w.link.send(ctx, stepsTopic(w.Name, origin), message{Kind: offer, Data: data{
		Origin: origin, Worker: w.identity, Offer: l.offer, Steps: l.steps, Leaving: leaving,
	}})
}

// leave spares the origins the wait for a worker that is stopped. Its leases stand, since it may be back in time.
func (w *Worker) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for origin := range w.listeners {
		_ = w.sendOffer(ctx, origin, true) // its silence says the same, later
	}
}

// ErrSilent says that the broker is up, and no answer has come through it.
var ErrSilent = errors.New("no answer has come")

// Call asks a worker for its offer, once, as an origin would.
func Call(ctx context.Context, dial Dial, b config.Broker, worker string) (fleet.Offer, error) {
	caller := rand.Text()
	got, err := roundTrip(ctx, dial, b, stepsTopic(worker, caller), ordersTopic(worker),
		message{Kind: callOrder, Data: data{Origin: caller}})
	return got.Data.Offer.Tidied(), err
}

// Echo has a message come back through the broker, on a topic that a worker both writes and reads.
func Echo(ctx context.Context, dial Dial, b config.Broker, worker string) error {
	_, err := roundTrip(ctx, dial, b, presenceTopic(worker), presenceTopic(worker), message{Kind: heartbeat})
	return err
}

const roundTripPatience = 5 * time.Second

func roundTrip(ctx context.Context, dial Dial, b config.Broker, listen, topic string, m message) (delivery, error) {
	l, err := connect(ctx, dial, b, hclog.NewNullLogger())
	if err != nil {
		return delivery{}, err
	}
	defer l.Close()
	if err := errors.Join(l.Subscribe(ctx, listen), l.send(ctx, topic, m)); err != nil {
		return delivery{}, err
	}
	select {
	case got := <-l.received:
		return got, nil
	case <-time.After(roundTripPatience):
		return delivery{}, ErrSilent
	case <-ctx.Done():
		return delivery{}, context.Cause(ctx)
	}
}
