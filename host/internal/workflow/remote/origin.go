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

// asking is what was last sent about a job. A new supervisor simply asks again.
type asking struct {
	order order
	// at is the latest at which it can have reached the worker.
	at      time.Time
	repeats int
	// latest is the highest seq that the worker has told of.
	latest int
	// renewed is when the worker last showed that it has a step. It is not stored, so a heartbeat costs no commit.
	renewed time.Time
}

// order is what a job's next message would say, apart from its texts.
type order struct {
	kind     kind
	worker   string
	extended time.Duration
	// note is the number of the one that it carries, if any.
	note    int
	replies int
	// answer is the number of the one to a need that it carries, if any.
	answer int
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

func (o *sender) canAsk(j job.Job) bool {
	return o.outage == "" && j.Active() && !j.Remote.Over && !o.keys.lacks(workerOf(j.To))
}

// follow listens for the events of a job that is no step.
func (o *sender) follow(ctx context.Context, j job.Job) error {
	if o.asked[j.ID] != nil {
		return nil
	}
	o.keys.assign(eventsTopic(j.ID), workerOf(j.To))
	err := o.link.Subscribe(ctx, eventsTopic(j.ID))
	if err == nil {
		o.asked[j.ID] = &asking{}
	}
	return err
}

func (o *sender) ask(ctx context.Context, j job.Job, heldBack bool) error {
	a, r := o.asked[j.ID], j.Remote
	next := order{kind: syncOrder, worker: r.Worker, extended: r.Extended, replies: j.Dialogue.Replies}
	if r.Heard > 0 && r.Noted < j.Said.Count {
		next.note = r.Noted + 1
	}
	if r.Answering() {
		next.answer = r.Answer.Number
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
		next.note > 0 || next.answer > 0 || a.latest > r.Heard ||
		min(time.Since(r.Contact), time.Since(a.renewed)) > beatEvery(j.Terms.Idle)*3/2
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
	size := m.bulk()
	if next.kind == dispatchOrder && a.order.kind != dispatchOrder {
		a.renewed = time.Now().Add(crossing(size))
	}
	a.order, a.repeats = next, min(a.repeats+1, 4)
	err = o.send(ctx, ordersTopic(workerOf(j.To)), m, size)
	a.at = time.Now().Add(mqtt.Transit(size))
	return err
}

// send goes on hearing the workers while a large message leaves, or they would seem silent.
func (o *sender) send(ctx context.Context, topic string, m message, size int) error {
	defer o.stir()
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
		ExtendedSec: next.extended.Seconds(), Replies: next.replies, Lease: j.Remote.Lease,
	}}
	if next.answer > 0 {
		m.Data.Answer = j.Remote.Answer
	}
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
