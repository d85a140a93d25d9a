package backlog

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// mark logs an event for the timeline, which is worth no failure of the work. A zero id stands for the run.
func (b Backlog) mark(ctx context.Context, id task.ID, m task.Mark, news string) {
	owner := task.TheRun
	if id != 0 {
		owner = id.Owner()
	}
	err := b.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.Mark(ctx, b.Workspace, owner, news, m) })
	if err != nil {
		b.Log.Warn(news, "error", err)
	}
}

// markOfStatus returns the mark for a status that a task has just taken, which is zero for most.
func markOfStatus(t task.Task) task.Mark {
	switch {
	case t.Status == task.Merged && !t.Dropped:
		return task.Mark{Kind: task.MarkMerge, Checkout: queuesCheckout}
	case t.Status == task.Reverted:
		return task.Mark{Kind: task.MarkRevert, Checkout: queuesCheckout}
	case t.Status == task.Failed && t.Seat.Taken():
		return task.Mark{Kind: task.MarkFail, Checkout: atSeat(creatorsCheckout, t.Seat.Number)}
	case t.Status == task.Failed:
		return task.Mark{Kind: task.MarkFail, Checkout: queuesCheckout}
	}
	return task.Mark{}
}

// markGate logs a verdict that was asked for at some time.
func (s *shop) markGate(ctx context.Context, c checkout, id task.ID, v verdict, began time.Time) {
	m, news := task.Mark{Kind: task.MarkGreen, Checkout: filepath.Base(c.Path), Since: began}, task.GatePassed
	switch {
	case s.orders.NoGate:
		return
	case v.flaky:
		news += " at a second try"
	case !v.passed():
		m.Kind, news = task.MarkRed, "the gate is red: "+text.Line(v.failure.Error(), 200)
	}
	s.mark(ctx, id, m, news)
}

// markPatience logs, once, a mishap that the agent of a job is left to sit out.
func (s *seat) markPatience(ctx context.Context, j job.Job, m task.Mishap) {
	if seen := fmt.Sprint(j.ID, m.Outage.Cause, j.Pause.Since); s.patient != seen {
		s.patient = seen
		s.mark(ctx, s.task.ID, m.Mark(j), fmt.Sprintf("%s %s, and keeps its step", j.Agent, m.What))
	}
}
