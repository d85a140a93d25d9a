package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow"
)

// Origin sees to the jobs that this machine has sent to workers. It is a [workflow.Workflow], with a key a broker.
type Origin struct {
	Registry *registry.Registry
	Jobs     Reviser
	Dial     Dial
	Log      hclog.Logger
}

// Reviser applies a rule to a job, as [dispatch.Dispatcher] does.
type Reviser interface {
	Revise(ctx context.Context, j job.Job, rule func(*job.Change)) (job.Job, error)
}

// Due lists the brokers whose settings are stored, which they are for as long as a job or a run needs them.
func (o Origin) Due(ctx context.Context) ([]workflow.Key, error) {
	brokers, err := o.Registry.Brokers(ctx)
	keys := make([]workflow.Key, len(brokers))
	for i, broker := range brokers {
		keys[i] = workflow.Key(broker)
	}
	return keys, err
}

// Tick sends orders and takes in events for the jobs that use a broker, for as long as there are any.
func (o Origin) Tick(ctx context.Context, key workflow.Key, wake <-chan struct{}) error {
	s := &sender{
		Origin: o, broker: string(key), asked: map[job.ID]*asking{}, posts: map[string]*post{}, stale: map[stale]bool{},
	}
	return s.serve(ctx, wake)
}

// sender is the origin's state for one broker.
type sender struct {
	Origin
	broker, identity string
	link             *link
	keys             keyring
	outage           string
	asked            map[job.ID]*asking
	leases           leases
	// posts has one for each worker that a run or a lease needs.
	posts map[string]*post
	stale map[stale]bool
	// awake is since when this process has run without a break, as of stirred. linkedAt is the link's last change.
	awake, stirred, linkedAt time.Time
}

func (o *sender) serve(ctx context.Context, wake <-chan struct{}) error {
	settings, err := o.Registry.Broker(ctx, o.broker)
	if err != nil {
		return err
	}
	o.identity, err = o.Registry.Identity(ctx)
	if err != nil {
		return err
	}
	o.keys.shared, o.keys.workers = settings.Key, map[string]string{}
	defer func() {
		if o.link != nil {
			o.link.Close()
		}
	}()
	tick := time.NewTicker(originTick)
	defer tick.Stop()
	for woken, beaten := true, false; ; {
		var received <-chan delivery
		var changes <-chan error
		if o.link == nil {
			l, err := connectWith(ctx, o.Dial, settings, o.Log, o.keys.of)
			o.linked(err)
			if err == nil {
				o.link = l
			}
		}
		if o.link != nil {
			received, changes = o.link.received, o.link.changes
		}
		if ctx.Err() != nil {
			return nil
		}
		if len(received) == 0 && !beaten {
			err := o.pass(ctx, woken)
			if err != nil && ctx.Err() == nil && !errors.Is(err, mqtt.ErrUnavailable) {
				o.Log.Error("see to the remote jobs", "error", err)
			}
			woken = false
		}
		beaten = false
		select {
		case <-ctx.Done():
			return nil
		case _, open := <-wake:
			if !open {
				return nil
			}
			woken = true
		case <-tick.C:
		case cause := <-changes:
			o.linked(cause)
			woken = true
		case got := <-received:
			o.hear(ctx, got)
			beaten = got.Kind == offer // whatever that calls for can wait for the tick
		}
	}
}

func (o *sender) hear(ctx context.Context, got delivery) {
	o.link.taken(got)
	take := o.take
	if got.Kind == offer {
		take = o.takeOffer
	}
	if err := take(ctx, got); err != nil {
		o.Log.Warn("dropped a message", "topic", got.topic, "reason", err)
	}
}

func (o *sender) linked(failure error) {
	o.outage = ""
	if failure != nil {
		o.outage = text.Line(failure.Error(), 300)
	}
	for _, a := range o.asked {
		*a = asking{}
	}
	for _, p := range o.posts {
		p.called = time.Time{}
	}
	o.linkedAt = time.Now()
}

// pass sends all orders that are due. woken is set at least once a second, and when the registry has new work.
func (o *sender) pass(ctx context.Context, woken bool) error {
	o.stir()
	if woken {
		if err := o.keys.read(ctx, o.Registry); err != nil {
			return err
		}
	}
	jobs, err := o.Registry.RemoteJobs(ctx, o.broker)
	if err != nil {
		return err
	}
	if err := errors.Join(o.passJobs(ctx, jobs), o.passLeases(ctx, woken)); err != nil {
		return err
	}
	if len(jobs)+len(o.leases.open)+len(o.posts) == 0 {
		return o.Registry.ForgetBroker(ctx, o.broker)
	}
	return nil
}

// passJobs sees to those that are no steps.
func (o *sender) passJobs(ctx context.Context, jobs []job.Job) error {
	for id := range o.asked {
		_, leased := o.leases.open[id]
		if !leased && !slices.ContainsFunc(jobs, func(j job.Job) bool { return j.ID == id }) {
			o.link.Unsubscribe(eventsTopic(id))
			o.keys.assign(eventsTopic(id), "")
			delete(o.asked, id)
		}
	}
	// A job is held back until its worker has recorded those before it, so that they run in order.
	ahead := map[session.Name]bool{}
	for _, j := range jobs {
		j, err := o.Jobs.Revise(ctx, j, func(c *job.Change) {
			c.Link(o.outage)
			c.Forgive()
		})
		if err == nil && o.canAsk(j) {
			err = o.follow(ctx, j)
			if err == nil {
				err = o.ask(ctx, j, ahead[j.To])
			}
		}
		if err != nil {
			return err
		}
		ahead[j.To] = ahead[j.To] || j.Open() && j.Remote.Heard == 0
	}
	return nil
}

// take records a worker's message, or says why it is dropped.
func (o *sender) take(ctx context.Context, got delivery) error {
	m := got.message
	a := o.asked[m.JobID]
	switch {
	case m.Data.Origin != o.identity || m.Data.Worker == "":
		return errAnotherJob
	case a == nil:
		return nil // the job has just ended
	}
	_, err := o.Registry.ChangeJob(ctx, m.JobID, func(tx *registry.Tx, c *job.Change) error {
		r := c.Remote
		switch {
		case got.topic != topicOf(c.ID, r.Lease, workerOf(c.To), o.identity):
			return errAnotherJob
		case r.Worker != "" && r.Worker != m.Data.Worker:
			return errors.New("it is from a second worker of that name")
		case m.Data.Stamp <= r.Stamp:
			return errReplayed
		case m.Kind != heartbeat && m.Seq <= r.Heard:
			return fmt.Errorf("repeated: event %d was received before", m.Seq)
		}
		c.NotesRelayed(m.Data.Noted, m.Data.Unheard)
		if m.Kind == heartbeat || m.Seq > r.Heard+1 {
			a.latest = max(a.latest, m.Seq)
		} else {
			children, err := tx.OpenChildren(ctx, c.ID)
			if err == nil && c.Open() {
				err = tx.SaveText(ctx, c.ID, registry.Result, []byte(m.Data.Result))
			}
			// A person who calls a step off keeps its work. What comes after a lease has run out is fenced off.
			if err == nil && r.Lease.Held() && m.Data.Outcome != nil && (c.Open() || c.By == job.ByCancel) {
				outcome := m.Data.Outcome.Tidied()
				c.Tokens, err = outcome.Tokens, tx.SaveOutcome(ctx, c.ID, outcome)
			}
			if err != nil {
				return err
			}
			c.Relay(job.Event{Seq: m.Seq, Kind: m.Kind, Detail: m.Detail, Data: job.Data{
				Source: m.Data.Source, Label: m.Data.Label, Refused: m.Data.Refused,
			}}, len(children))
		}
		c.Contact(job.Progression{
			Worker: m.Data.Worker, Stamp: m.Data.Stamp, Left: seconds(m.Data.LeftSec),
			Allowance: seconds(m.Data.AllowanceSec),
			Applied:   seconds(m.Data.ExtendedSec).Round(time.Millisecond), Replied: m.Data.Replies,
			Crossing: crossing(m.Data.ResultBytes), Waiting: m.Data.Waiting,
		})
		if c.Remote.Heard > 0 {
			a.renewed = got.at
		}
		return nil
	})
	return err
}

var errAnotherJob = errors.New("it is about another job")
