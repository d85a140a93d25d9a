package remote

import (
	"context"
	"time"

	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
)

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
