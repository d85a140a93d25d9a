package backlog

import (
	"context"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// account returns an agent's key and cap, which do not change during a run.
func (s *shop) account(ctx context.Context, agent string) account.Standing {
	if worker, remote := job.WorkerIn(agent); remote {
		return account.Standing{Key: fleet.Account(worker)}
	}
	s.mu.Lock()
	known, ok := s.accounts[agent]
	s.mu.Unlock()
	if ok {
		return known
	}
	known, err := s.Sessions.Account(ctx, agent)
	if err == nil { // otherwise the agent's start will say what is wrong
		s.mu.Lock()
		s.accounts[agent] = known
		s.mu.Unlock()
	}
	return known
}

// readAccounts returns how the accounts of the run's agents stand, and those of some others.
func (s *shop) readAccounts(ctx context.Context, others ...string) (task.Accounts, error) {
	a := task.Accounts{Now: time.Now().UTC(), Of: map[string]account.Standing{}}
	outages, err := s.Registry.Outages(ctx)
	var workers map[string]fleet.Worker
	if err == nil && s.plan.Broker != "" {
		workers, err = s.Registry.Workers(ctx)
	}
	taken := s.slots.counts()
	for _, agent := range slices.Concat(s.orders.Agents, s.orders.Reviewers, others) {
		if _, read := a.Of[agent]; read || agent == "" || err != nil {
			continue
		}
		standing := s.account(ctx, agent)
		standing.Outage = outages[standing.Key]
		switch name, remote := job.WorkerIn(agent); {
		case remote && s.plan.Broker == "":
			standing.Outage = account.OutOfReach("this run began with no workers: stop it, and run again", time.Time{})
		case remote:
			worker := workers[name]
			worker.Name = name
			standing = worker.Standing(standing.Outage, s.began, a.Now)
			standing.Sessions = taken[agent]
		case standing.Most > 0:
			standing.Sessions, err = s.Registry.SessionsOn(ctx, standing.Key)
		}
		a.Of[agent] = standing
	}
	return a, err
}

// meeting returns the change by which an outage takes in what a job that began at some time has run into.
func (s *shop) meeting(news account.Outage, begun time.Time) func(account.Outage) account.Outage {
	return func(o account.Outage) account.Outage { return o.Met(news, begun, s.plan.Terms.Stall.RetryAfter) }
}

// changeOutage changes what is recorded of an agent's account.
func (s *shop) changeOutage(ctx context.Context, agent string, change func(account.Outage) account.Outage) error {
	key := s.account(ctx, agent).Key
	return s.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.ChangeOutage(ctx, key, change) })
}

// hasten has the run's accounts tried again at once, since a person may have logged in.
func (s *shop) hasten(ctx context.Context, a task.Accounts) error {
	for agent := range a.Of {
		if a.Up(agent) {
			continue
		}
		err := s.changeOutage(ctx, agent, func(o account.Outage) account.Outage { return o.Hasten(a.Now) })
		if err != nil {
			return err
		}
	}
	return nil
}
