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

// Due lists the brokers whose settings are stored, which they are for as long as a job needs them.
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
	s := &sender{Origin: o, broker: string(key), asked: map[job.ID]*asking{}}
	return s.serve(ctx, wake)
}

// sender is the origin's state for one broker.
type sender struct {
	Origin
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
	// note is the number of the one that it carries, if any.
	note    int
	replies int
}

const originTick = 250 * time.Millisecond

func (o *sender) serve(ctx context.Context, wake <-chan struct{}) error {
	settings, err := o.Registry.Broker(ctx, o.broker)
	if err != nil {
		return err
	}
	o.identity, err = o.Registry.Identity(ctx)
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
			l, err := connect(ctx, o.Dial, settings, o.Log)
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
				o.Log.Error("see to the remote jobs", "error", err)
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

func (o *sender) hear(ctx context.Context, got delivery) {
	o.link.taken(got)
	if err := o.take(ctx, got); err != nil {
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
}

// pass sends each job's order, if one is due.
func (o *sender) pass(ctx context.Context) error {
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
		j, err := o.Jobs.Revise(ctx, j, func(c *job.Change) {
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

func (o *sender) ask(ctx context.Context, j job.Job, heldBack bool) error {
	a, r := o.asked[j.ID], j.Remote
	if a == nil {
		if err := o.link.Subscribe(ctx, eventsTopic(j.ID)); err != nil {
			return err
		}
		a = &asking{}
		o.asked[j.ID] = a
	}
	next := order{kind: syncOrder, worker: r.Worker, extended: r.Extended, replies: j.Dialogue.Replies}
	if r.Heard > 0 && r.Noted < j.Said.Count {
		next.note = r.Noted + 1
	}
	switch {
	case !j.Open():
		next.kind = cancelOrder
	case r.Worker != "" && r.Heard == 0 && !heldBack:
		next.kind = dispatchOrder
	case r.Heard > 0 && a.order.kind == dispatchOrder:
		a.order.kind, a.at = syncOrder, time.Now()
	}
	unanswered := next.kind != syncOrder || r.Heard == 0 || r.Applied != r.Extended || r.Replied != next.replies ||
		next.note > 0 || a.latest > r.Heard || time.Since(r.Contact) > beatEvery(j.Terms.Idle)*3/2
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
	err = o.send(ctx, ordersTopic(workerOf(j.To)), m, size)
	a.at = time.Now().Add(mqtt.Transit(size))
	return err
}

// send goes on hearing the workers while a large message leaves, or they would seem silent.
func (o *sender) send(ctx context.Context, topic string, m message, size int) error {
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

func (o *sender) compose(ctx context.Context, j job.Job, next order) (message, error) {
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
	if err != nil || next.note == 0 {
		return m, err
	}
	notes, err := o.Registry.Notes(ctx, j.ID)
	if err == nil {
		m.Data.Note, m.Data.Noted = notes[next.note-1], next.note
	}
	return m, err
}

// take records a worker's message, or says why it is dropped.
func (o *sender) take(ctx context.Context, got delivery) error {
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
		}
		c.NotesRelayed(m.Data.Noted, m.Data.Unheard)
		if m.Kind == heartbeat || m.Seq > r.Heard+1 {
			a.latest = max(a.latest, m.Seq)
		} else {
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
			Crossing: crossing(m.Data.ResultBytes), Waiting: m.Data.Waiting,
		})
		return nil
	})
	return err
}
