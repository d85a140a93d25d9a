package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// obey acts on an order and answers it. Whatever it changes is in the registry before the answer goes out.
func (w *Worker) obey(ctx context.Context, got delivery) error {
	m := got.message
	id, err := job.ParseID(string(m.JobID))
	switch {
	case err != nil || id != m.JobID || m.Data.Origin == "" || len(m.Data.Origin) > 64:
		return errors.New("malformed: it names no job or no origin")
	case m.Kind != dispatchOrder && m.Kind != syncOrder && m.Kind != cancelOrder:
		return fmt.Errorf("malformed: %.40q is not an order", m.Kind)
	case m.Data.Worker != w.identity && (m.Data.Worker != "" || m.Kind != syncOrder):
		return errors.New("it is for another worker of this name")
	case m.Data.Lease.Held() && !fitsTopic(m.Data.Origin):
		return errNoOrigin
	}
	mirror := registry.Mirror{Origin: m.Data.Origin, ID: m.JobID, Worker: w.Name}
	mirror.Step.Lease = m.Data.Lease
	repeated := false
	err = w.Registry.Update(ctx, func(tx *registry.Tx) error {
		known, err := tx.Mirror(ctx, mirror.Origin, mirror.ID)
		switch {
		case err == nil && m.Data.Stamp <= known.Stamp:
			return errReplayed
		case err == nil:
			mirror, repeated = known, m.Kind == dispatchOrder
		case !errors.Is(err, registry.ErrNotFound):
			return err
		case m.Kind == syncOrder:
			return nil
		case m.Kind == cancelOrder:
			// The dispatch may still be on its way.
			mirror.Refusal, mirror.Step.Done = "it was cancelled before it arrived", m.Data.Lease.Held()
		case m.Data.Lease.Held():
			mirror.Step = w.acceptStep(m)
		default:
			if err := w.accept(ctx, tx, m, &mirror); err != nil {
				return err
			}
		}
		mirror.Stamp = m.Data.Stamp
		if step := &mirror.Step; step.Lease.Held() {
			step.Recalled = step.Recalled || m.Kind == cancelOrder
			if m.Data.Answer.Number > step.Answer.Number {
				step.Answer = m.Data.Answer
			}
		}
		if err := apply(ctx, tx, m, &mirror); err != nil {
			return err
		}
		return tx.SaveMirror(ctx, mirror)
	})
	if err != nil {
		return err
	}
	if repeated {
		w.Log.Warn("repeated: this dispatch was received before, and is not run again", "job", m.JobID)
	}
	if mirror.Step.Lease.Held() {
		return w.catchUpOnStep(ctx, mirror, got)
	}
	if m.Kind == cancelOrder && mirror.Job != "" {
		if _, err := w.Jobs.Cancel(ctx, mirror.Job, "ended at its origin: "+m.Detail); err != nil &&
			!errors.Is(err, registry.ErrNotFound) {
			return err
		}
	}
	return w.catchUp(ctx, mirror, got)
}

// accept registers the local job, or records why it is refused.
func (w *Worker) accept(ctx context.Context, tx *registry.Tx, m message, mirror *registry.Mirror) error {
	to := w.Session
	if len(w.Command) > 0 {
		to = session.Name(job.CommandPrefix + w.Name)
	}
	req := w.request(to, m)
	req.Folder = w.Folder
	req.ByWorker = true
	if err := errors.Join(job.CheckPrompt(req.Prompt), w.Jobs.Admissible(ctx, tx, req)); err != nil {
		mirror.Refusal = text.Line(fmt.Sprintf("the worker %s refused it: %v", w.Name, err), 1000)
		w.Say("Job %s from %s: %s", m.JobID, mirror.Origin, mirror.Refusal)
		return nil
	}
	j, err := w.Jobs.Register(ctx, tx, req)
	mirror.Job = j.ID
	return err
}

// request returns this machine's for a dispatch, within the origin's limits.
func (w *Worker) request(to session.Name, m message) dispatch.Request {
	t := cmp.Or(m.Data.Terms, &limits{})
	req := w.Request(to, []byte(m.Data.Prompt), job.Terms{
		Budget: seconds(max(t.TimeoutSec, 0)), Idle: seconds(max(t.IdleTimeoutSec, 0)),
		Queue: seconds(max(t.QueueTimeoutSec, 0)),
	})
	req.Terms.ExtendMax, req.Terms.ExtendCap = t.ExtendMax, seconds(t.ExtendCapSec)
	return req
}

// apply brings a job's extensions, replies and notes up to the order's totals. One that comes too late is passed over.
func apply(ctx context.Context, tx *registry.Tx, m message, mirror *registry.Mirror) error {
	more, replied := seconds(m.Data.ExtendedSec).
		Round(time.Millisecond)-mirror.Extended, m.Data.Replies > mirror.Replies && m.Data.Reply != ""
	if mirror.Job == "" || more <= 0 && !replied && m.Data.Note == "" {
		return nil
	}
	_, err := tx.ChangeJob(ctx, mirror.Job, func(c *job.Change) error {
		if more > 0 {
			mirror.Extended += more
			_ = c.Extend(more)
		}
		if m.Data.Noted == c.Remote.Noted+1 && c.Say(m.Data.Note) == nil {
			c.Remote.Noted++
		}
		if replied {
			mirror.Replies = m.Data.Replies
			if c.Reply(text.Line(m.Data.Reply, 1000)) == nil {
				return tx.SaveText(ctx, c.ID, registry.Reply, []byte(m.Data.Reply))
			}
		}
		return nil
	})
	if errors.Is(err, registry.ErrNotFound) {
		return nil
	}
	return err
}

// catchUp answers an order, and follows the job from there if it is open.
func (w *Worker) catchUp(ctx context.Context, mirror registry.Mirror, asked delivery) error {
	if j, err := w.Registry.Job(ctx, mirror.Job); err == nil && (j.Open() || w.followed[j.ID] != nil) {
		if w.followed[j.ID] == nil {
			w.Say("Job %s from %s, here %s: taken", mirror.ID, mirror.Origin, j.ID)
		}
		w.followed[j.ID] = &followed{mirror, j.Logged, time.Now()}
		w.Jobs.Republish(ctx, j)
	}
	return errors.Join(w.answer(ctx, mirror, asked), w.Supervise(ctx))
}
