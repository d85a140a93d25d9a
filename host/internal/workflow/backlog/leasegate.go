package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// leaseGate has a worker run the round's gate if one can, and reports whether that is still to be waited for.
// Each round is offered once. Whatever keeps a worker from a verdict, the gate then runs here.
func (s *seat) leaseGate(ctx context.Context, l loop.Loop) (waits bool, err error) {
	round := l.Rounds[l.Round()-1]
	if _, green := s.passed(git.Hash(round.Tree)); green {
		return false, nil
	}
	j, err := s.gateJob(ctx, round)
	if err == nil && j.ID == "" && s.plan.Broker != "" {
		j, err = s.offerGate(ctx, l)
	}
	if err != nil || !j.Open() {
		return false, err
	}
	if _, stuck := fleet.Diagnose(j, fleet.Outcome{}, false, time.Now()); stuck {
		return false, s.update(ctx, func(tx *registry.Tx, t *task.Task) error { return lapse(ctx, tx, t, j) })
	}
	s.napOn(j)
	return true, s.show(ctx, l, j, "")
}

// gateJob returns the one that has had a round's gate run on a worker, or the zero job.
func (s *seat) gateJob(ctx context.Context, round loop.Round) (job.Job, error) {
	if s.task.Seat.Gate == "" {
		return job.Job{}, nil
	}
	j, err := s.Registry.Job(ctx, s.task.Seat.Gate)
	if errors.Is(err, registry.ErrNotFound) || err == nil && j.Remote.Lease.Head != round.Head {
		return job.Job{}, nil
	}
	return j, err
}

// offerGate returns the zero job if no worker can be given the gate now.
func (s *seat) offerGate(ctx context.Context, l loop.Loop) (j job.Job, err error) {
	if found, err := s.placeForGate(ctx); !found || err != nil {
		return j, err
	}
	lease, err := s.newLease(ctx, job.Gate, l.Base, l.Rounds[l.Round()-1].Head)
	if err != nil {
		return j, err
	}
	req, err := s.pushForTask(ctx, lease)
	if errors.Is(err, errRecast) {
		return j, nil
	}
	if err != nil {
		return j, err
	}
	req.Owner, req.Title = l.ID.Owner(), text.Line(fmt.Sprintf("%s %d: %s", job.Gate, l.Round(), l.Title), 80)
	req.Prompt = []byte("Run the gate that is allowed on the worker.")
	err = s.update(ctx, func(tx *registry.Tx, t *task.Task) (err error) {
		j, err = s.Jobs.Register(ctx, tx, req)
		t.Seat.Gate = j.ID
		return err
	})
	return j, cmp.Or(err, s.Supervise(ctx))
}

// placeForGate takes a slot at a worker whose owner allows this very gate, first where the task is. A usage limit is
// no obstacle to that.
func (s *seat) placeForGate(ctx context.Context) (found bool, err error) {
	own := s.slots.of(s.task.ID).worker
	a, err := s.readAccounts(ctx, own)
	workers, workersErr := s.Registry.Workers(ctx)
	if err := cmp.Or(err, workersErr); err != nil {
		return false, err
	}
	checks := s.asRun().Checks()
	for _, agent := range slices.Concat([]string{own}, s.orders.Agents, s.orders.Reviewers) {
		name, remote := job.WorkerIn(agent)
		cause := a.Of[agent].Outage.Cause
		out := !a.Up(agent) && (cause == account.Unreachable || cause == account.Unable)
		if remote && !out && workers[name].Offer.Checks == checks && s.slots.take(s.task.ID, agent, a.Of[agent].Most) {
			return true, nil
		}
	}
	return false, nil
}

// verdictOfWorker returns the one on a round, if a worker has given one for that very tree, gate and set-up.
func (s *seat) verdictOfWorker(ctx context.Context, l loop.Loop) (v verdict, judged bool, err error) {
	round := l.Rounds[l.Round()-1]
	j, err := s.gateJob(ctx, round)
	if err != nil || j.ID == "" {
		return v, false, err
	}
	outcome, _, err := s.Registry.Outcome(ctx, j.ID)
	if err := cmp.Or(err, s.set(ctx, func(t *task.Task) { t.Receive(j.ID, 0, "") })); err != nil {
		return v, false, err
	}
	given := outcome.Verdict
	if given.Tree != round.Tree || given.Checks != s.asRun().Checks() {
		why := cmp.Or(outcome.Mishap.What, "has given no verdict on this work ("+j.Detail+")")
		news := fmt.Sprintf("the gate runs here, since %s %s", j.To, why)
		s.mark(ctx, s.task.ID, task.Mark{}, news)
		return v, false, s.show(ctx, l, job.Job{}, text.Line(news, 200))
	}
	v = verdict{output: given.Output, flaky: given.Flaky, worker: j.Agent}
	news := task.GatePassed
	if given.Failure != "" {
		v.failure, news = errors.New(given.Failure), "the gate is red"
	}
	s.remember(git.Hash(round.Tree), v)
	s.mark(ctx, s.task.ID, task.Mark{}, news+" on "+j.Agent)
	return v, true, nil
}
