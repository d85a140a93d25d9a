package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Submit registers a job for a worker, provided that the broker is up. The supervisor sends it.
func Submit(ctx context.Context, d *dispatch.Dispatcher, b config.Broker, req dispatch.Request) (job.Job, error) {
	name, err := ParseName(strings.TrimPrefix(string(req.To), job.RemotePrefix))
	err = errors.Join(err, b.Check())
	if err != nil {
		return job.Job{}, err
	}
	req.To = session.Name(job.RemotePrefix + name)
	j, err := d.Draft(ctx, req)
	if err != nil {
		return job.Job{}, err
	}
	l, err := dial(ctx, b, d.Log)
	if err != nil {
		return job.Job{}, fmt.Errorf("%w; nothing was submitted", err)
	}
	l.Close()
	req.Parent = j.Parent
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		req.Broker, err = tx.SaveBroker(ctx, b)
		if err == nil {
			j, err = dispatch.Register(ctx, tx, req)
		}
		return err
	})
	return j, err
}

// origin sees to the jobs that go through one broker.
type origin struct {
	*dispatch.Dispatcher
	broker, identity string
	link             *link
	outage           string
	asked            map[job.ID]*asking
}

// asking is what was last sent about a job. A new supervisor simply asks again.
type asking struct {
	order order
	// at is the latest at which it can have reached the worker.
	at      time.Time
	repeats int
	// latest is the highest seq that the worker has told of.
	latest int
}

// order is what a job's next message would say, apart from its texts.
type order struct {
	kind     kind
	worker   string
	extended time.Duration
	replies  int
}

const originTick = 250 * time.Millisecond

// Serve sends orders and takes in events for the jobs that use a broker, until ctx ends.
// wake says that there may be new work.
func Serve(ctx context.Context, d *dispatch.Dispatcher, broker string, wake <-chan struct{}) error {
	o := &origin{Dispatcher: d, broker: broker, asked: map[job.ID]*asking{}}
	settings, err := d.Registry.Broker(ctx, broker)
	if err != nil {
		return err
	}
	o.identity, err = d.Registry.Identity(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if o.link != nil {
			o.link.Close()
		}
	}()
	tick := time.NewTicker(originTick)
	defer tick.Stop()
	for {
		var received <-chan delivery
		var changes <-chan error
		if o.link == nil {
			l, err := dial(ctx, settings, d.Log)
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
		if len(received) == 0 {
			if err := o.pass(ctx); err != nil && ctx.Err() == nil {
				d.Log.Error("see to the remote jobs", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case _, open := <-wake:
			if !open {
				return nil
			}
		case <-tick.C:
		case cause := <-changes:
			o.linked(cause)
		case got := <-received:
			o.hear(ctx, got)
		}
	}
}

func (o *origin) hear(ctx context.Context, got delivery) {
	o.link.taken(got)
	if err := o.take(ctx, got); err != nil {
		o.Log.Warn("dropped a message", "topic", got.topic, "reason", err)
	}
}

func (o *origin) linked(failure error) {
	o.outage = ""
	if failure != nil {
		o.outage = text.Line(failure.Error(), 300)
	}
	for _, a := range o.asked {
		*a = asking{}
	}
}

// pass sends each job's order, if one is due.
func (o *origin) pass(ctx context.Context) error {
	jobs, err := o.Registry.RemoteJobs(ctx, o.broker)
	if err != nil {
		return err
	}
	for id := range o.asked {
		if !slices.ContainsFunc(jobs, func(j job.Job) bool { return j.ID == id }) {
			o.link.Unsubscribe(eventsTopic(id))
			delete(o.asked, id)
		}
	}
	if len(jobs) == 0 {
		return o.Registry.ForgetBroker(ctx, o.broker)
	}
	// A job is held back until its worker has recorded those before it, so that they run in order.
	ahead := map[session.Name]bool{}
	for _, j := range jobs {
		j, err := o.Revise(ctx, j, func(c *job.Change) {
			c.Link(o.outage)
			c.Forgive()
		})
		if err == nil && o.outage == "" && j.Active() && !j.Remote.Over {
			err = o.ask(ctx, j, ahead[j.To])
		}
		if err != nil {
			if errors.Is(err, mqtt.ErrUnavailable) {
				return nil
			}
			return err
		}
		ahead[j.To] = ahead[j.To] || j.Open() && j.Remote.Heard == 0
	}
	return nil
}

func (o *origin) ask(ctx context.Context, j job.Job, heldBack bool) error {
	a, r := o.asked[j.ID], j.Remote
	if a == nil {
		if err := o.link.Subscribe(ctx, eventsTopic(j.ID)); err != nil {
			return err
		}
		a = &asking{}
		o.asked[j.ID] = a
	}
	next := order{kind: syncOrder, worker: r.Worker, extended: r.Extended, replies: j.Dialogue.Replies}
	switch {
	case !j.Open():
		next.kind = cancelOrder
	case r.Worker != "" && r.Heard == 0 && !heldBack:
		next.kind = dispatchOrder
	case r.Heard > 0 && a.order.kind == dispatchOrder:
		a.order.kind, a.at = syncOrder, time.Now()
	}
	unanswered := next.kind != syncOrder || r.Heard == 0 || r.Applied != r.Extended || r.Replied != next.replies ||
		a.latest > r.Heard || time.Since(r.Contact) > beatEvery(j.Terms.Idle)*3/2
	if next != a.order || !unanswered {
		a.repeats = 0
	}
	early := time.Since(a.at) < min(time.Second<<a.repeats, 2*beatEvery(j.Terms.Idle))
	// What is arriving may be the answer, or ahead of it, and to ask again could have a large text sent again.
	if next == a.order && (!unanswered || early || o.link.Arriving() >= large) {
		return nil
	}
	m, err := o.compose(ctx, j, next)
	if err != nil {
		return err
	}
	a.order, a.repeats = next, min(a.repeats+1, 4)
	size := m.bulk()
	err = o.send(ctx, ordersTopic(strings.TrimPrefix(string(j.To), job.RemotePrefix)), m, size)
	a.at = time.Now().Add(mqtt.Transit(size))
	return err
}

// send goes on hearing the workers while a large message leaves, or they would seem silent.
func (o *origin) send(ctx context.Context, topic string, m message, size int) error {
	if size < large {
		return o.link.send(ctx, topic, m)
	}
	sent := make(chan error, 1)
	go func() { sent <- o.link.send(ctx, topic, m) }()
	for {
		select {
		case err := <-sent:
			return err
		case got := <-o.link.received:
			o.hear(ctx, got)
		}
	}
}

func (o *origin) compose(ctx context.Context, j job.Job, next order) (message, error) {
	m := message{JobID: j.ID, Kind: next.kind, Seq: j.Remote.Heard, Detail: j.Detail, Data: data{
		Origin: o.identity, Worker: next.worker, HeardStamp: j.Remote.Stamp,
		ExtendedSec: next.extended.Seconds(), Replies: next.replies,
	}}
	var body []byte
	var err error
	switch t := j.Terms; {
	case next.kind == dispatchOrder:
		body, err = o.Registry.Text(ctx, j.ID, registry.Prompt)
		m.Data.Prompt = string(body)
		m.Data.Terms = &limits{
			t.Budget.Seconds(), t.Idle.Seconds(), t.Queue.Seconds(), t.ExtendMax, t.ExtendCap.Seconds(),
		}
	case next.replies > j.Remote.Replied:
		body, err = o.Registry.Text(ctx, j.ID, registry.Reply)
		m.Data.Reply = string(body)
	}
	return m, err
}

// take records a worker's message, or says why it is dropped.
func (o *origin) take(ctx context.Context, got delivery) error {
	m := got.message
	a := o.asked[m.JobID]
	switch {
	case got.topic != eventsTopic(m.JobID) || m.Data.Origin != o.identity || m.Data.Worker == "":
		return errors.New("it is about another job")
	case a == nil:
		return nil // the job has just ended
	}
	_, err := o.Registry.ChangeJob(ctx, m.JobID, func(tx *registry.Tx, c *job.Change) error {
		r := c.Remote
		switch {
		case r.Worker != "" && r.Worker != m.Data.Worker:
			return errors.New("it is from a second worker of that name")
		case m.Data.Stamp <= r.Stamp:
			return errReplayed
		case m.Kind != heartbeat && m.Seq <= r.Heard:
			return fmt.Errorf("repeated: event %d was received before", m.Seq)
		case m.Kind == heartbeat || m.Seq > r.Heard+1:
			a.latest = max(a.latest, m.Seq)
		default:
			children, err := tx.OpenChildren(ctx, c.ID)
			if err == nil && c.Open() {
				err = tx.SaveText(ctx, c.ID, registry.Result, []byte(m.Data.Result))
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
			Crossing: crossing(m.Data.ResultBytes),
		})
		return nil
	})
	return err
}
