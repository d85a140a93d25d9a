package remote

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/mqtttest"
)

const originsJob job.ID = "0a1b2c3d"

// largeResult is large only as JSON spells it.
var largeResult = strings.Repeat("<", large/4)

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
		Registry: store, Jobs: dispatch.New(dispatch.Options{Registry: store, Log: log}), Log: log,
		Name: "box", Session: job.Human, Folder: t.TempDir(),
		Request: func(to session.Name, prompt []byte, terms job.Terms) dispatch.Request {
			terms.Idle = time.Hour
			return dispatch.Request{To: to, Prompt: prompt, Terms: terms}
		},
		Supervise: func(context.Context) error { return nil },
		Say:       func(string, ...any) {},
	}
	x.must(x.worker.claimName(ctx))
	x.worker.link, err = connect(ctx, DialMQTT, broker.Config, log)
	x.must(err)
	t.Cleanup(x.worker.link.Close)
	x.origin, err = connect(ctx, DialMQTT, broker.Config, log)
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
	return x.queuedOrder(time.Now(), k, seq, stamp)
}

// queuedOrder is like order, for one that has waited since it arrived.
func (x exchange) queuedOrder(arrived time.Time, k kind, seq int, stamp int64) []message {
	x.t.Helper()
	m := message{JobID: originsJob, Kind: k, Seq: seq, Data: data{
		Origin: "origin", Worker: x.worker.identity, Stamp: time.Now().UnixMicro(), HeardStamp: stamp, Prompt: "work",
	}}
	x.must(x.worker.obey(x.t.Context(), delivery{message: m, at: arrived}))
	return x.published()
}

// published lets the worker follow its jobs, and returns all that it has sent since the last call.
func (x exchange) published() (sent []message) {
	x.t.Helper()
	const end kind = "end"
	for _, f := range x.worker.followed {
		f.at = time.Now() // however slow the machine, no heartbeat is due
	}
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
			return tx.SaveText(ctx, c.ID, registry.Result, []byte(largeResult))
		})
		x.must(err)
	}
}

// expect checks the kinds of an answer's messages, and returns the last.
func (x exchange) expect(answer []message, want ...kind) message {
	x.t.Helper()
	var kinds []kind
	for _, m := range answer {
		kinds = append(kinds, m.Kind)
	}
	if !slices.Equal(kinds, want) {
		x.t.Fatalf("the worker sent %v, and not %v", kinds, want)
	}
	if len(answer) == 0 {
		return message{}
	}
	return answer[len(answer)-1]
}

func TestALargeResultIsSentAgainOnlyToAnOriginThatHasMissedIt(t *testing.T) {
	x := newExchange(t)
	taken := x.expect(x.order(dispatchOrder, 0, 0), job.Registered)
	x.finish()
	result := x.expect(x.published(), heartbeat, job.Done)

	// However late this order arrives, it left before the origin could have had the result.
	beat := x.expect(x.order(syncOrder, taken.Seq, taken.Data.Stamp), heartbeat)
	if beat.Seq != result.Seq || beat.Data.ResultBytes < large || beat.Data.Result != "" {
		t.Errorf("the heartbeat does not stand for event %d: %.500v", result.Seq, beat)
	}

	again := x.expect(x.order(syncOrder, taken.Seq, beat.Data.Stamp), heartbeat, job.Done)
	x.expect(x.order(syncOrder, taken.Seq, beat.Data.Stamp), heartbeat)

	// An origin sets a result aside if it has missed the event before it.
	x.expect(x.order(syncOrder, 0, again.Data.Stamp), job.Registered, heartbeat, job.Done)
}

func TestAnOriginThatDoesNotSayWhatItHasHeardIsSentTheResultUnlessItHasCancelled(t *testing.T) {
	x := newExchange(t)
	taken := x.expect(x.order(dispatchOrder, 0, 0), job.Registered)
	x.finish()
	early := time.Now()
	x.expect(x.published(), heartbeat, job.Done)
	x.expect(x.queuedOrder(early, syncOrder, taken.Seq, 0))
	// Such an origin would take a heartbeat for a sign of life, and wait its whole budget for a refused result.
	asked := x.expect(x.order(syncOrder, taken.Seq, 0), job.Done)
	cancelled := x.expect(x.order(cancelOrder, taken.Seq, 0), job.Done)
	if asked.Data.Result != largeResult || cancelled.Data.Result != "" {
		t.Errorf("a sync got %d bytes, and a cancel %d", len(asked.Data.Result), len(cancelled.Data.Result))
	}
}

func TestAJobThatEndsWhileItsWorkerAnswersIsToldOfOnce(t *testing.T) {
	x := newExchange(t)
	// The worker speaks after it has read the job, and before it reads the events.
	x.worker.Say = func(string, ...any) { x.finish() }
	x.expect(x.order(dispatchOrder, 0, 1), job.Registered, heartbeat, job.Done)
}
