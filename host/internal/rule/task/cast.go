package task

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Accounts is how the accounts stand at one moment. The zero value has every agent free.
type Accounts struct {
	Now time.Time
	// Of is by agent.
	Of map[string]account.Standing
}

// Up reports whether an agent's account can work.
func (a Accounts) Up(agent string) bool { return !a.Of[agent].Outage.Holds(a.Now) }

// Free reports whether it also has room for a session.
func (a Accounts) Free(agent string) bool { return a.Up(agent) && !a.Of[agent].Full() }

// AnyOut reports whether any account cannot work.
func (a Accounts) AnyOut() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a.Of)), func(agent string) bool { return !a.Up(agent) })
}

// Explain says why none of some agents is free.
func (a Accounts) Explain(agents []string) string {
	var reasons []string
	for _, agent := range slices.Compact(slices.Sorted(slices.Values(agents))) {
		words := "has all the sessions that max_sessions allows"
		if IsWorker(agent) {
			words = "has no free slot"
		}
		if !a.Up(agent) {
			words = a.Of[agent].Outage.Words()
		}
		reasons = append(reasons, agent+" "+words)
	}
	return strings.Join(reasons, ", and ")
}

// Candidates returns the agents that may play a role in a task, the preferred first. Among reviewers, a make that has
// written none of the work comes first, and then one that did not write the last of it.
func (r Run) Candidates(t Task, role session.Role) []string {
	switch {
	case role != session.Reviewer && t.Agent != "":
		return []string{t.Agent}
	case role != session.Reviewer:
		return r.Orders.Agents
	}
	wroteLast := func(agent string) bool { return r.makeOf(agent) == r.makeOf(t.Creator) }
	return slices.SortedStableFunc(slices.Values(r.Orders.Reviewers), func(x, y string) int {
		return cmp.Or(first(!r.SameMake(t, x), !r.SameMake(t, y)), first(!wroteLast(x), !wroteLast(y)))
	})
}

// Cast returns the first candidate that is free, if any is. The one that is shunned comes last.
func (r Run) Cast(t Task, role session.Role, a Accounts, shunned string) (agent string, ok bool) {
	for _, candidate := range r.Candidates(t, role) {
		if a.Free(candidate) && (agent == "" || agent == shunned) {
			agent = candidate
		}
	}
	return agent, agent != ""
}

// Preferred returns the agents that a task has if all are free.
func (r Run) Preferred(t Task) (creator, reviewer string) {
	t.Creator = r.Candidates(t, session.Creator)[0]
	return t.Creator, r.Candidates(t, session.Reviewer)[0]
}

// SameMake reports whether an agent is of a make that has written some of a task's work.
func (r Run) SameMake(t Task, agent string) bool {
	return slices.Contains(r.MakesIn(t), r.makeOf(agent))
}

// MakesIn returns those that have written some of a task's work, or are about to.
func (r Run) MakesIn(t Task) []string {
	makes := t.Makes
	for _, agent := range append([]string{t.Creator}, t.Authors...) {
		// A worker with several agents says afterwards which it was.
		if made := r.makeOf(agent); !strings.Contains(made, MakeJoiner) {
			makes = union(makes, made)
		}
	}
	return makes
}

// MakeJoiner stands between the makes of a worker that has several.
const MakeJoiner = "+"

// IsWorker reports whether an agent's name stands for a worker, as remote:big does.
func IsWorker(agent string) bool {
	_, remote := job.WorkerIn(agent)
	return remote
}

// WorkersAmong returns the names of the workers that some agents stand for, each once.
func WorkersAmong(agents ...[]string) (workers []string) {
	for _, agent := range slices.Concat(agents...) {
		if worker, remote := job.WorkerIn(agent); remote {
			workers = append(workers, worker)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(workers)))
}

// AnyLocal reports whether any of some agents runs on this machine.
func AnyLocal(agents []string) bool {
	return slices.ContainsFunc(agents, func(agent string) bool { return !IsWorker(agent) })
}

func (r Run) makeOf(agent string) string { return cmp.Or(r.Plan.Makes[agent], agent) }

// Needs returns the role that a task which is due to start needs first.
func (t Task) Needs() session.Role {
	if t.Afresh != "" {
		return session.Creator
	}
	return cmp.Or(t.Awaits, session.Creator)
}

// Await sets a task aside until an agent is free for a role.
func (t *Task) Await(role session.Role, why string) {
	t.SetAside("it waits for a " + string(role) + ": " + why)
	t.Awaits = role
}

// Wrote records that an agent has taken up a creator's step.
func (t *Task) Wrote(agent string) {
	if !slices.Contains(t.Authors, agent) {
		t.Authors = append(t.Authors, agent)
	}
}

// Playing returns the field that names the agent in a role.
func (t *Task) Playing(role session.Role) *string {
	if role == session.Reviewer {
		return &t.Reviewer
	}
	return &t.Creator
}

// Of returns the field that names the session in a role.
func (s *Seat) Of(role session.Role) *session.Name {
	if role == session.Reviewer {
		return &s.Reviewer
	}
	return &s.Creator
}
