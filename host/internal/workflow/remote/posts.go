package remote

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// post is where an origin listens to one worker.
type post struct {
	// known is as the registry has it.
	known      fleet.Worker
	subscribed bool
	// heard is when its last offer came, with stamp, or else when the listening began.
	heard, called time.Time
	stamp         int64
}

const (
	// An origin calls a worker again after callEvery, and a worker beats for calledFor after a call.
	callEvery = 30 * time.Second
	calledFor = 3 * callEvery
	// missedBeats make a worker count as out of reach. Its leases last a beat longer, at least.
	missedBeats = 3
	// longestNeed is in bytes, and well above any that an adapter may give.
	longestNeed = 256 << 10
)

// wanted returns the workers that runs and leases need, each with how long it may be silent.
func (o *sender) wanted(ctx context.Context) (map[string]time.Duration, error) {
	runs, err := o.Registry.RunsThrough(ctx, o.broker)
	idle := map[string]time.Duration{}
	for id := range o.leases.open {
		idle[workerOf(o.leases.open[id].To)] = o.leases.open[id].Terms.Idle
	}
	for _, run := range runs {
		for _, worker := range run.Plan.Workers {
			idle[worker] = run.Plan.Terms.Idle
		}
	}
	return idle, err
}

// passPosts calls the workers whose offers are due, and records those that have fallen silent.
func (o *sender) passPosts(ctx context.Context, now time.Time) error {
	wanted, err := o.wanted(ctx)
	if err != nil {
		return err
	}
	silences := map[*post]string{}
	for worker, p := range o.posts {
		if _, still := wanted[worker]; still {
			continue
		}
		if p.subscribed {
			o.link.Unsubscribe(stepsTopic(worker, o.identity))
		}
		delete(o.posts, worker)
		silences[p] = fleet.Unasked
	}
	var failure error
	for worker, idle := range wanted {
		p := o.posts[worker]
		if p == nil {
			known, err := o.Registry.Worker(ctx, worker)
			if err != nil {
				return err
			}
			p = &post{known: known, heard: now}
			o.posts[worker] = p
		}
		switch {
		case o.keys.lacks(worker):
			silences[p] = fleet.Revoked
			continue
		case o.outage != "":
			silences[p] = o.outage
			continue
		case o.silence(p.heard, now) > missedBeats*beatEvery(idle) && o.link.Arriving() < large:
			silences[p] = fleet.NoAnswer
		}
		if failure == nil {
			failure = o.call(ctx, p, idle)
		}
	}
	return errors.Join(failure, o.record(ctx, silences))
}

func (o *sender) call(ctx context.Context, p *post, idle time.Duration) error {
	worker, beat := p.known.Name, beatEvery(idle)
	if !p.subscribed {
		if err := o.link.Subscribe(ctx, stepsTopic(worker, o.identity)); err != nil {
			return err
		}
		p.subscribed = true
	}
	missed := p.known.Silence != "" || time.Since(p.heard) > beat*3/2
	if since := time.Since(p.called); since < callEvery && (!missed || since < beat) {
		return nil
	}
	p.called = time.Now()
	// Another run may have ended, which had other settings for this broker and so a post of its own.
	if stored, err := o.Registry.Worker(ctx, worker); err == nil && stored.Silence == fleet.Unasked {
		p.known = stored
	}
	call := message{Kind: callOrder, Data: data{Origin: o.identity, Terms: &limits{IdleTimeoutSec: idle.Seconds()}}}
	return o.send(ctx, ordersTopic(worker), call, 0)
}

// record stores why some workers cannot be reached, where that is news.
func (o *sender) record(ctx context.Context, silences map[*post]string) error {
	news := map[*post]fleet.Worker{}
	for p, why := range silences {
		if now := p.known.Silenced(why, time.Now().UTC()); now.Silence != p.known.Silence {
			news[p] = now
		}
	}
	return o.save(ctx, news)
}

func (o *sender) save(ctx context.Context, news map[*post]fleet.Worker) error {
	if len(news) == 0 {
		return nil
	}
	err := o.Registry.Update(ctx, func(tx *registry.Tx) (err error) {
		for _, w := range news {
			err = errors.Join(err, tx.SaveWorker(ctx, w))
		}
		return err
	})
	for p, w := range news {
		if err == nil {
			p.known = w
		}
	}
	return err
}

// takeOffer takes in a worker's beat, which renews all its leases. It writes only what has changed.
func (o *sender) takeOffer(ctx context.Context, got delivery) error {
	worker, _ := workerOfTopic(got.topic)
	p, d := o.posts[worker], got.Data
	switch {
	case got.topic != stepsTopic(worker, o.identity):
		return errAnotherJob
	case p == nil:
		return nil // its run has just ended
	case d.Stamp <= p.stamp:
		return errReplayed
	}
	p.heard, p.stamp = got.at, d.Stamp
	why := ""
	if d.Leaving {
		why = fleet.Stopped
	}
	now := p.known.Silenced(why, time.Now().UTC())
	now.Offer = d.Offer.Tidied()
	var err error
	if now.Silence != p.known.Silence || !now.Offer.Equal(p.known.Offer) || p.known.Since.IsZero() {
		err = o.save(ctx, map[*post]fleet.Worker{p: now})
	}
	for id, step := range d.Steps {
		err = errors.Join(err, o.renew(ctx, worker, got, id, step))
	}
	return err
}

func (o *sender) renew(ctx context.Context, worker string, got delivery, id job.ID, step openStep) error {
	j, active := o.leases.open[id]
	a := o.asked[id]
	switch {
	case !active:
		o.stale[stale{worker, got.Data.Worker, id}] = true
		return nil
	case a == nil || workerOf(j.To) != worker || j.Remote.Worker != got.Data.Worker:
		return nil
	}
	a.renewed, a.latest = got.at, max(a.latest, step.Seq)
	step.Trouble, step.Wait = text.Line(step.Trouble, 400), text.Line(step.Wait, 400)
	if len(step.Need.Detail)+len(step.Need.Choices) > longestNeed {
		// It is not cut short, since nobody should allow what they have not seen whole.
		step.Need = job.FarNeed{ID: step.Need.ID, Detail: "its question is too long to show: see its machine"}
	}
	if step.Afar == j.Remote.Afar {
		return nil
	}
	j, err := o.Jobs.Revise(ctx, j, func(c *job.Change) { c.HearAfar(step.Afar) })
	o.leases.open[id] = j
	return err
}

// stale is a step that a worker has come back with, long after its lease ran out.
type stale struct {
	worker, identity string
	id               job.ID
}

// endStale has the workers end their stale steps.
func (o *sender) endStale(ctx context.Context) error {
	defer clear(o.stale)
	for s := range o.stale {
		// It may be a run's that has other settings for this broker.
		j, err := o.Registry.Job(ctx, s.id)
		if errors.Is(err, registry.ErrNotFound) || err == nil && !j.Active() {
			err = o.send(ctx, ordersTopic(s.worker), message{
				JobID: s.id, Kind: cancelOrder, Detail: "its lease has run out",
				Data: data{Origin: o.identity, Worker: s.identity},
			}, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
