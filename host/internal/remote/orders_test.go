package remote

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/dispatch"
	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/mqtt/mqtttest"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
)

const originsJob job.ID = "0a1b2c3d"

// exchange is a worker on a real broker. The test plays its origin, and decides when each order arrives.
type exchange struct {
	t      *testing.T
	worker *Worker
	origin *link
}

func newExchange(t *testing.T) exchange {
	t.Parallel()
	x := exchange{t: t}
	ctx, broker, log := t.Context(), mqtttest.New(t), hclog.NewNullLogger()
	store, err := registry.Open(ctx, t.TempDir())
	x.must(err)
	t.Cleanup(func() { store.Close() })
	x.worker = &Worker{
		Dispatcher: &dispatch.Dispatcher{Registry: store, Log: log}, Name: "box", Session: job.Human, Folder: t.TempDir(),
		Request: func(to session.Name, prompt []byte, terms job.Terms) dispatch.Request {
			terms.Idle = time.Hour
			return dispatch.Request{To: to, Prompt: prompt, Terms: terms}
		},
		Supervise: func(context.Context) error { return nil },
		Say:       func(string, ...any) {},
	}
	x.must(x.worker.claimName(ctx))
	x.worker.link, err = dial(ctx, broker.Config, log)
	x.must(err)
	t.Cleanup(x.worker.link.Close)
	x.origin, err = dial(ctx, broker.Config, log)
	x.must(err)
	t.Cleanup(x.origin.Close)
	x.must(errors.Join(x.worker.begin(ctx), x.origin.Subscribe(ctx, eventsTopic(originsJob))))
	return x
}

func (x exchange) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

// order hands the worker an order from an origin that has heard so much, and returns the answer.
func (x exchange) order(k kind, seq int, stamp int64) []message {
	x.t.Helper()
	m := message{JobID: originsJob, Kind: k, Seq: seq, Data: data{
		Origin: "origin", Worker: x.worker.identity, Stamp: time.Now().UnixMicro(), HeardStamp: stamp, Prompt: "work",
	}}
	x.must(x.worker.obey(x.t.Context(), delivery{message: m}))
	return x.published()
}

// published lets the worker follow its jobs, and returns all that it has sent since the last call.
func (x exchange) published() (sent []message) {
	x.t.Helper()
	const end kind = "end"
	x.must(x.worker.follow(x.t.Context()))
	x.must(x.worker.link.send(x.t.Context(), eventsTopic(originsJob), message{Kind: end}))
	for {
		select {
		case got := <-x.origin.received:
			x.origin.taken(got)
			if got.Kind == end {
				return sent
			}
			sent = append(sent, got.message)
		case <-time.After(time.Minute):
			x.t.Fatal("the broker passed nothing on")
		}
	}
}

// finish ends the worker's open job, if it has one, with a large result.
func (x exchange) finish() {
	ctx, store := x.t.Context(), x.worker.Registry
	mirrors, err := store.OpenMirrors(ctx, x.worker.Name)
	x.must(err)
	for _, mirror := range mirrors {
		_, err := store.ChangeJob(ctx, mirror.Job, func(tx *registry.Tx, c *job.Change) error {
			c.Conclude(job.Ending{Status: job.Completed, By: job.ByAgent}, 0)
			return tx.SaveText(ctx, c.ID, registry.Result, []byte(strings.Repeat("x", large)))
		})
		x.must(err)
	}
}

// only returns the one message of an answer, which is of this kind.
func (x exchange) only(want kind, answer []message) message {
	x.t.Helper()
	if len(answer) != 1 || answer[0].Kind != want {
		x.t.Fatalf("the worker sent %v, and not one %s", kindsOf(answer), want)
	}
	return answer[0]
}

func kindsOf(messages []message) (kinds []kind) {
	for _, m := range messages {
		kinds = append(kinds, m.Kind)
	}
	return kinds
}

func TestALargeResultIsSentAgainOnlyToAnOriginThatHasMissedIt(t *testing.T) {
	x := newExchange(t)
	taken := x.only(job.Registered, x.order(dispatchOrder, 0, 0))
	x.finish()
	result := x.only(job.Done, x.published())

	// However late these orders arrive, they left before the origin could have had the result.
	x.only(heartbeat, x.order(cancelOrder, taken.Seq, taken.Data.Stamp))
	beat := x.only(heartbeat, x.order(syncOrder, taken.Seq, taken.Data.Stamp))
	if beat.Seq != result.Seq {
		t.Errorf("the heartbeat tells of event %d, so an origin would not miss event %d", beat.Seq, result.Seq)
	}

	again := x.only(job.Done, x.order(syncOrder, taken.Seq, beat.Data.Stamp))
	x.only(heartbeat, x.order(syncOrder, taken.Seq, beat.Data.Stamp))

	// An origin sets a result aside if it has missed the event before it.
	if kinds := kindsOf(x.order(syncOrder, 0, again.Data.Stamp)); !slices.Equal(kinds, []kind{job.Registered, job.Done}) {
		t.Errorf("the worker sent %v", kinds)
	}
}

func TestAnOriginThatDoesNotSayWhatItHasHeardIsAlwaysSentTheResult(t *testing.T) {
	x := newExchange(t)
	taken := x.only(job.Registered, x.order(dispatchOrder, 0, 0))
	x.finish()
	x.only(job.Done, x.published())
	x.only(job.Done, x.order(syncOrder, taken.Seq, 0))
}

func TestAJobThatEndsWhileItsWorkerAnswersIsToldOfOnce(t *testing.T) {
	x := newExchange(t)
	// The worker speaks after it has read the job, and before it reads the events.
	x.worker.Say = func(string, ...any) { x.finish() }
	if kinds := kindsOf(x.order(dispatchOrder, 0, 0)); !slices.Equal(kinds, []kind{job.Registered, job.Done}) {
		t.Errorf("the worker sent %v", kinds)
	}
}
