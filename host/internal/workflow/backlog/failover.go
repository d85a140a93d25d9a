package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// cast chooses the agent for a step that has no job yet, and reports whether it can begin. A task whose agents'
// accounts are all out gives up its seat.
func (s *seat) cast(ctx context.Context, l loop.Loop, step loop.Step) (ready bool, err error) {
	role := step.Role()
	if step.Retry || step.Handover != "" {
		err = s.sendOff(ctx, *s.task.Seat.Of(role))
	}
	if err != nil {
		return false, err
	}
	if time.Now().Before(step.NotBefore) {
		return false, s.show(ctx, l, job.Job{}, "a fresh agent is about to take over, since "+step.Handover)
	}
	a, err := s.makeRoom(ctx)
	if err != nil {
		return false, err
	}
	candidates := s.asRun().Candidates(s.task, role)
	s.slots.discount(a, s.task.ID)
	agent, free := s.asRun().Cast(s.task, role, a, step.Shunned)
	if !task.IsWorker(agent) {
		s.slots.leave(s.task.ID)
	} else if !s.slots.take(s.task.ID, agent, a.Of[agent].Most) {
		return false, errRecast
	}
	switch {
	case free:
		return true, s.engage(ctx, role, agent, a)
	case slices.ContainsFunc(candidates, a.Up):
		return false, s.show(ctx, l, job.Job{}, a.Explain(candidates))
	}
	return false, s.set(ctx, func(t *task.Task) { t.Await(role, a.Explain(candidates)) })
}

// makeRoom reads the accounts, and first gives up the seat's idle sessions on those that are full. Otherwise two tasks
// could each hold the place that the other waits for.
func (s *seat) makeRoom(ctx context.Context) (task.Accounts, error) {
	a, err := s.readAccounts(ctx, s.task.Agent)
	for _, name := range []session.Name{s.task.Seat.Creator, s.task.Seat.Reviewer} {
		had, missing := s.Registry.SessionNamed(ctx, s.Workspace, name)
		if err != nil || missing != nil || !runs(had) || !a.Of[had.Spec.Agent].Full() {
			continue
		}
		if err := s.sendOff(ctx, name); err != nil {
			return a, err
		}
		a, err = s.readAccounts(ctx, s.task.Agent)
	}
	return a, err
}

// engage records an agent's role. If its account has been out, this step is the one that tries it.
func (s *seat) engage(ctx context.Context, role session.Role, agent string, a task.Accounts) error {
	standing := a.Of[agent]
	if *s.task.Playing(role) == agent && standing.Outage.Cause == "" {
		return nil
	}
	return s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		*t.Playing(role) = agent
		if role == session.Creator {
			t.Reviewer = s.asRun().Candidates(*t, session.Reviewer)[0]
		}
		taken := false
		err := tx.ChangeOutage(ctx, standing.Key, func(o account.Outage) account.Outage {
			taken = o.Holds(a.Now)
			return o.Trying(a.Now, s.plan.Terms.Stall.RetryAfter)
		})
		if taken {
			return errRecast
		}
		return err
	})
}

// watch takes in the job of step i, and reports whether it has taken the step from its agent.
func (s *seat) watch(ctx context.Context, l *loop.Loop, i int, j job.Job) (relieved bool, err error) {
	lost := s.lost(ctx, j)
	// A stop cancels a job that has been typed, which pauses the loop. One that is still queued ends like this.
	if j.Label == job.TargetNotFound && !lost {
		return true, s.set(ctx, func(t *task.Task) { t.CalledOff(j.Detail) })
	}
	m, struck := task.Diagnose(j, lost, time.Now().UTC())
	if err := s.credit(ctx, l.Steps[i], j, struck); err != nil || !struck {
		return false, err
	}
	return s.relieve(ctx, l, i, j, m)
}

// lost reports whether a job's agent has gone, though nobody has stopped it.
func (s *shop) lost(ctx context.Context, j job.Job) bool {
	had, _ := s.Registry.Session(ctx, j.Session) // one that was removed was stopped first
	return j.Delivery.Hindrance == job.Lost || had.Status == session.Exited
}

// relieve takes step i from its agent after a mishap, unless that should pass and no other agent is free.
func (s *seat) relieve(ctx context.Context, l *loop.Loop, i int, j job.Job, m task.Mishap) (relieved bool, err error) {
	relieved = !m.SatOut(l.Steps[i])
	if relieved && m.Passing {
		relieved, err = s.otherIsFree(ctx, l.Steps[i].Role(), j.Agent)
	}
	if err != nil {
		return false, err
	}
	if !relieved {
		s.markPatience(ctx, j, m)
		return false, nil
	}
	key := s.account(ctx, j.Agent).Key
	return true, s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		if m.Outage.Cause != "" {
			if err := tx.ChangeOutage(ctx, key, s.meeting(m.Outage, j.Created)); err != nil {
				return err
			}
		}
		if err := lapse(ctx, tx, t, j); err != nil {
			return err
		}
		t.Relieve(l, i, m, time.Now().UTC())
		news := fmt.Sprintf("the step %q is taken from its agent: %s %s", l.Steps[i].Kind, j.Agent, m.What)
		if err := tx.Mark(ctx, s.Workspace, t.ID.Owner(), news, m.Mark(j)); err != nil {
			return err
		}
		return tx.SaveLoop(ctx, l)
	})
}

// credit records, once for each job, what its first report proves: who has written the work, and that an account works.
func (s *seat) credit(ctx context.Context, step loop.Step, j job.Job, struck bool) error {
	if s.credited == j.ID || j.Acknowledged.IsZero() && j.Status != job.Completed {
		return nil
	}
	key := s.account(ctx, j.Agent).Key
	err := s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		if step.Role() == session.Creator && !task.IsWorker(j.Agent) { // a worker's files may never come
			t.Wrote(j.Agent)
		}
		if struck {
			return nil
		}
		return tx.ChangeOutage(ctx, key, func(o account.Outage) account.Outage { return o.Proven(j.Created) })
	})
	if err == nil {
		s.credited = j.ID
	}
	return err
}

// otherIsFree reports whether an agent on another account than one's could take a role now.
func (s *seat) otherIsFree(ctx context.Context, role session.Role, agent string) (bool, error) {
	a, err := s.readAccounts(ctx, s.task.Agent, agent)
	return slices.ContainsFunc(s.asRun().Candidates(s.task, role), func(other string) bool {
		return a.Of[other].Key != a.Of[agent].Key && a.Free(other)
	}), err
}

// passOver has a step go to another agent than one that does not start. With no other, that is the whole run's trouble.
func (s *seat) passOver(ctx context.Context, role session.Role, agent string, cause error) error {
	relief, err := s.otherIsFree(ctx, role, agent)
	if err != nil || !relief {
		return outage{cause, agent}
	}
	news := failedStart(cause)
	return cmp.Or(s.changeOutage(ctx, agent, s.meeting(news, news.Since)), errRecast)
}

// failedStart returns the outage of an agent that has just failed to start.
func failedStart(cause error) account.Outage {
	return account.Outage{Cause: account.NoStart, Detail: text.Line(cause.Error(), 300), Since: time.Now().UTC()}
}

// errRecast has a step's agent chosen again, since the accounts have changed meanwhile.
var errRecast = errors.New("the step needs another agent")
