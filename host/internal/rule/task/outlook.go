package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
)

// Outlook is what keeps a run's agents from work.
type Outlook struct {
	// Outages are in the order of their agents' names.
	Outages []Outage `json:"outages,omitempty"`
	// Resumes is set while a task is ready and waits for an account that will be tried again then.
	Resumes time.Time `json:"resumes,omitzero"`
	// TokenNeed is set while a task is ready and the run has used up its tokens.
	TokenNeed string `json:"token_need,omitempty"`
}

// Outage is that of an agent's account.
type Outage struct {
	Agent string      `json:"agent"`
	Key   account.Key `json:"key"`
	account.Outage
	// Asks is set once it is [account.Outage.Overdue].
	Asks bool `json:"asks,omitempty"`
}

// String is a sentence without its full stop.
func (o Outage) String() string { return o.Agent + " " + o.Words() }

// Need words what a person has to do about the outage, if anything.
func (o Outage) Need() string {
	worker, remote := job.WorkerIn(o.Agent)
	switch {
	case o.Asks:
		return fmt.Sprintf("%s (%s): `mam doctor --worker %s` checks the way to it", o, o.Detail, worker)
	case o.Cause != account.Login:
		return ""
	case remote:
		return fmt.Sprintf("%s (%s): start that agent in a terminal on the worker's machine, and log in", o, o.Detail)
	}
	return fmt.Sprintf("%s (%s): start it in a terminal, and log in", o, o.Detail)
}

// Equal reports whether nothing has changed.
func (o Outlook) Equal(other Outlook) bool {
	return slices.Equal(o.Outages, other.Outages) && o.Resumes.Equal(other.Resumes) && o.TokenNeed == other.TokenNeed
}

// News words what has changed since an earlier outlook.
func (o Outlook) News(earlier Outlook) (news []string) {
	for _, out := range o.Outages {
		known := slices.ContainsFunc(earlier.Outages, func(e Outage) bool { return e.String() == out.String() })
		if !known && out.Need() == "" { // that is told as a need
			news = append(news, strings.TrimSuffix(out.String()+": "+out.Detail, ": "))
		}
	}
	for _, out := range earlier.Outages {
		if !slices.ContainsFunc(o.Outages, func(now Outage) bool { return now.Agent == out.Agent }) {
			news = append(news, out.Agent+" can work again")
		}
	}
	if !o.Resumes.IsZero() && !o.Resumes.Equal(earlier.Resumes) {
		news = append(news, "no agent is free for the next task, so it waits until "+account.Clock(o.Resumes))
	}
	return news
}

// Unstaffed reports whether the accounts of all the agents that a task needs next are out.
func (r Run) Unstaffed(t Task, a Accounts) bool {
	return !slices.ContainsFunc(r.Candidates(t, t.Needs()), a.Up)
}

// Survey returns the outlook for a board.
func (r Run) Survey(b *Board, a Accounts) (o Outlook) {
	for _, agent := range slices.Sorted(maps.Keys(a.Of)) {
		if s := a.Of[agent]; s.Outage.Cause != "" && (!s.Outage.Stated || !a.Up(agent)) {
			o.Outages = append(o.Outages, Outage{agent, s.Key, s.Outage, s.Outage.Overdue(a.Now)})
		}
	}
	if r.Spent() && len(b.With(Ready)) > 0 {
		const ask = "the run has used up its tokens, of which it may use %d: `mam answer` can allow as many again"
		o.TokenNeed = fmt.Sprintf(ask, r.Orders.RunTokens)
	}
	if len(o.Outages) == 0 || r.Spent() {
		return o
	}
	for t := range b.All() {
		if t.Status != Ready || !r.Unstaffed(t, a) {
			continue
		}
		for _, agent := range r.Candidates(t, t.Needs()) {
			// A login is tried again too, but nobody should wait up for that.
			out := a.Of[agent].Outage
			sooner := o.Resumes.IsZero() || out.Until.Before(o.Resumes)
			if out.Cause != account.Login && !out.Overdue(a.Now) && sooner {
				o.Resumes = out.Until
			}
		}
	}
	return o
}

// AskedFor lists the agents that tasks which are due to be done have named.
func (b *Board) AskedFor() (agents []string) {
	for i := range b.tasks {
		if t := &b.tasks[i]; t.Agent != "" && t.Status.Pending() && !slices.Contains(agents, t.Agent) {
			agents = append(agents, t.Agent)
		}
	}
	return agents
}
