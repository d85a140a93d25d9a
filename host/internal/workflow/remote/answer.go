package remote

import (
	"context"
	"errors"
	"maps"
	"time"

	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
)

// answer publishes a job's events after an order's seq, or a heartbeat if there are none.
// What the worker sends unasked answers an order of no kind.
func (w *Worker) answer(ctx context.Context, mirror registry.Mirror, asked delivery) error {
	about := data{
		Origin: mirror.Origin, Worker: w.identity, ExtendedSec: mirror.Extended.Seconds(), Replies: mirror.Replies,
	}
	events, err := w.eventsOf(ctx, mirror, asked.Seq, &about)
	if mirror.Step.Lease.Held() && mirror.Refusal == "" {
		events = eventsOfStep(mirror, events, asked.Seq)
	}
	if err != nil {
		return err
	}
	if len(events) == 0 {
		events = []job.Event{{Kind: heartbeat, Seq: asked.Seq}}
	}
	for _, e := range events {
		m := message{Seq: e.Seq, JobID: mirror.ID, Kind: e.Kind, Timestamp: e.Timestamp, Detail: e.Detail, Data: about}
		m.Data.Data = e.Data
		if mirror.Step.Done && mirror.Refusal == "" && e.Kind.Ends() {
			m.Data.Outcome = &mirror.Step.Outcome
		}
		if asked.Kind == cancelOrder {
			m.Data.Result = "" // the origin has ended the job, and would not keep it
		}
		if size := m.bulk(); size < large {
			err = w.publish(ctx, mirror, m)
		} else {
			err = w.publishLarge(ctx, mirror, m, size, asked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) publish(ctx context.Context, mirror registry.Mirror, m message) error {
	if err := w.link.send(ctx, w.topicOf(mirror), m); err != nil {
		return err
	}
	w.markSent(mirror, m.Seq)
	return nil
}

// telling is one sending of a large result: the message's stamp, and when it had left.
type telling struct {
	stamp int64
	left  time.Time
}

// publishLarge sends a heartbeat with a result's size, so that the origin waits for it, and then the result.
func (w *Worker) publishLarge(ctx context.Context, mirror registry.Mirror, m message, size int, asked delivery) error {
	notice := message{Seq: m.Seq, JobID: m.JobID, Kind: heartbeat, Data: m.Data}
	notice.Data.Data, notice.Data.ResultBytes = job.Data{}, size
	last := w.told[mirror.Job]
	switch ordered := asked.Kind != ""; {
	case ordered && asked.Data.HeardStamp == 0:
		// An older origin knows nothing of such heartbeats, and would wait its whole budget while they come.
		if asked.at.Before(last.left) {
			return nil
		}
	case ordered && asked.Data.HeardStamp < last.stamp:
		// The order may have crossed with the last copy. This arrives behind that, and shows whether it was lost.
		return w.publish(ctx, mirror, notice)
	default:
		notice.Seq--
		if err := w.publish(ctx, mirror, notice); err != nil {
			return err
		}
	}
	err := w.link.send(ctx, w.topicOf(mirror), m)
	// If that failed, the result's size may be what broke the link, so it goes again only when the origin asks.
	w.markSent(mirror, m.Seq)
	maps.DeleteFunc(w.told, func(_ job.ID, t telling) bool { return time.Since(t.left) > crossing(mqtt.MaxPayload) })
	w.told[mirror.Job] = telling{w.link.stamp, time.Now()}
	return err
}

func (w *Worker) topicOf(m registry.Mirror) string {
	return topicOf(m.ID, m.Step.Lease, w.Name, m.Origin)
}

func (w *Worker) markSent(m registry.Mirror, seq int) {
	if f := w.followed[m.Job]; f != nil {
		f.sent, f.at = max(f.sent, seq), time.Now()
	}
	if h := w.hands[keyOf(m)]; h != nil {
		h.sent = max(h.sent, seq)
	}
}

func (w *Worker) eventsOf(ctx context.Context, mirror registry.Mirror, after int, about *data) ([]job.Event, error) {
	refusal := func(why string) []job.Event {
		return []job.Event{
			{Seq: after + 1, Kind: job.CalledOff, Detail: why, Data: job.Data{
				Source: job.ByHost, Label: job.TargetNotFound,
			}},
		}
	}
	switch {
	case mirror.Refusal != "":
		return refusal(mirror.Refusal), nil
	case mirror.Job == "":
		return nil, nil
	}
	j, err := w.Registry.Job(ctx, mirror.Job)
	if errors.Is(err, registry.ErrNotFound) {
		return refusal("the worker has pruned the job, and no longer knows how it ended"), nil
	}
	if err != nil {
		return nil, err
	}
	if j.Status == job.Running {
		about.LeftSec, about.AllowanceSec = j.Left(time.Now()).Seconds(), j.Allowance().Seconds()
	}
	about.Waiting, about.Noted, about.Unheard = j.WaitsForPerson(), j.Remote.Noted, j.Unheard()
	events, err := w.Registry.Events(ctx, j.ID, after)
	for i, e := range events {
		if err == nil && e.Kind.Ends() && !e.Data.Refused {
			var result []byte
			result, err = w.Registry.Text(ctx, j.ID, registry.Result)
			events[i].Data.Result = string(result)
		}
	}
	return events, err
}
