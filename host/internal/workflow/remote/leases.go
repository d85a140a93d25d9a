package remote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// leases are the active jobs of the steps that go through one broker. They are kept in memory, and read again only
// when they change, so that a thousand cost little while their agents work.
type leases struct {
	open map[job.ID]job.Job
	// revision is the registry's as they were last read, and ticked when all were last seen to.
	revision registry.Revision
	ticked   time.Time
}

// refresh returns those that have changed.
func (l *leases) refresh(ctx context.Context, r *registry.Registry, broker string) (changed []job.ID, err error) {
	var jobs []job.Job
	var revision registry.Revision
	if l.open == nil {
		revision, err = r.Revision(ctx)
		if err == nil {
			jobs, err = r.Queue(ctx, registry.LeaseQueue)
		}
	} else {
		jobs, revision, err = r.ChangedIn(ctx, registry.LeaseQueue, l.revision)
	}
	if err != nil {
		return nil, err
	}
	if l.open == nil {
		l.open = map[job.ID]job.Job{}
	}
	l.revision = revision
	for _, j := range jobs {
		if j.Remote.Broker == broker {
			l.open[j.ID], changed = j, append(changed, j.ID)
		}
	}
	return changed, nil
}

// passLeases sees to each step that has changed, and now and then to all.
func (o *sender) passLeases(ctx context.Context, woken bool) error {
	// What arrives during a long pass is not heard until after it, and must not count as silence.
	now := time.Now()
	due, err := o.leases.refresh(ctx, o.Registry, o.broker)
	if err != nil {
		return err
	}
	routine := now.Sub(o.leases.ticked) >= time.Second
	if routine || woken {
		err = errors.Join(o.passPosts(ctx, now), o.endStale(ctx))
	}
	if routine {
		o.leases.ticked, due = now, slices.Collect(maps.Keys(o.leases.open))
	}
	for _, id := range due {
		err = errors.Join(err, o.passLease(ctx, o.leases.open[id], now))
	}
	return err
}

func (o *sender) passLease(ctx context.Context, j job.Job, now time.Time) error {
	worker := workerOf(j.To)
	a := o.asked[j.ID]
	if a == nil {
		a = &asking{renewed: now}
	}
	// A worker's large message holds up its beats, and those of others.
	if o.link != nil && o.link.Arriving() >= large {
		a.renewed = now
	}
	silence, revoked := o.silence(a.renewed, now), o.keys.lacks(worker)
	j, err := o.Jobs.Revise(ctx, j, func(c *job.Change) {
		c.Link(o.outage)
		c.Forgive()
		if revoked {
			c.Lapse(fleet.Revoked)
		}
		c.TickLease(silence, now.Sub(o.awake))
	})
	if errors.Is(err, registry.ErrNotFound) || err == nil && !j.Active() {
		delete(o.leases.open, j.ID)
		delete(o.asked, j.ID)
		return nil
	}
	o.asked[j.ID] = a
	if err != nil || !o.canAsk(j) {
		return err
	}
	if p := o.posts[worker]; p == nil || !p.subscribed {
		if err := o.passPosts(ctx, now); err != nil {
			return err
		}
	}
	return o.ask(ctx, j, false)
}

// silence is how long the origin has listened in vain since it last heard something.
func (o *sender) silence(heard, now time.Time) time.Duration {
	return min(now.Sub(heard), now.Sub(o.awake), now.Sub(o.linkedAt))
}

// stir notes that this process runs. After a break, as when it was suspended, the workers get their time again.
func (o *sender) stir() {
	const longestGap = 3 * time.Second
	// The wall clock also goes on while the machine sleeps.
	now := time.Now()
	if now.Round(0).Sub(o.stirred.Round(0)) > longestGap {
		o.awake = now
	}
	o.stirred = now
}
