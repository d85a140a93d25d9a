// Package fleet owns what an origin and its workers know of each other's part in a backlog: what a worker offers, a
// step as the worker keeps it, and how that came out. It does no I/O: package remote carries the words between them,
// and package backlog does the work on both sides.
package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// ParseName checks a worker's name, which becomes part of a topic.
func ParseName(s string) (string, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`).MatchString(s) {
		return "", fmt.Errorf("%q cannot name a worker: use up to 64 ASCII letters, digits, dots, "+
			"dashes and underscores", s)
	}
	return strings.ToLower(s), nil
}

// MostSlots is how much one machine does at once: a worker's steps, or a run's own agents, gates and pushes. It keeps a
// slip of the finger from starting hundreds.
const MostSlots = 64

// Offer is what a worker announces. One that takes only text jobs has no slots.
type Offer struct {
	Slots int `json:"slots"`
	// Agents are in order of preference.
	Agents      []Agent         `json:"agents,omitempty"`
	Permissions sdk.Permissions `json:"permissions,omitempty"`
	// Gate is the one that its owner has allowed, if any, and Checks identifies that with the set-up.
	Gate   string `json:"gate,omitempty"`
	Checks string `json:"checks,omitempty"`
}

// Agent is one of a worker's.
type Agent struct {
	Name   string         `json:"name"`
	Make   string         `json:"make"`
	Outage account.Outage `json:"outage,omitzero"`
}

// Tidied returns an offer that has come from another machine, fit to store and to show.
func (o Offer) Tidied() Offer {
	const mostAgents, longest = 32, 80
	o.Slots, o.Agents = min(max(o.Slots, 0), MostSlots), slices.Clone(o.Agents[:min(len(o.Agents), mostAgents)])
	o.Gate, o.Checks = text.Line(o.Gate, 1000), text.Line(o.Checks, longest)
	o.Permissions = sdk.Permissions(text.Line(string(o.Permissions), longest))
	for i, a := range o.Agents {
		o.Agents[i] = Agent{text.Line(a.Name, longest), text.Line(a.Make, longest), tidiedOutage(a.Outage)}
	}
	return o
}

func tidiedOutage(o account.Outage) account.Outage {
	o.Detail, o.Since, o.Until = text.Line(o.Detail, 400), o.Since.UTC(), o.Until.UTC()
	// Only the origin knows whether a worker can be reached.
	if o.Cause == account.Unreachable {
		o.Cause = account.Unable
	}
	return o
}

// Equal reports whether nothing has changed.
func (o Offer) Equal(other Offer) bool {
	return o.Slots == other.Slots && o.Permissions == other.Permissions && o.Gate == other.Gate &&
		o.Checks == other.Checks && slices.Equal(o.Agents, other.Agents)
}

// Make is that of all the agents, or else their makes joined.
func (o Offer) Make() string {
	var makes []string
	for _, a := range o.Agents {
		makes = append(makes, a.Make)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(makes))), task.MakeJoiner)
}

// String words the offer, with the limits that are known.
func (o Offer) String() string {
	if o.Slots == 0 {
		return "text jobs only"
	}
	var agents []string
	for _, a := range o.Agents {
		if a.Outage.Cause != "" {
			a.Name += " (which " + a.Outage.Words() + ")"
		}
		agents = append(agents, a.Name)
	}
	return fmt.Sprintf("%s for %s, with permissions %s",
		text.Count(o.Slots, "slot"), strings.Join(agents, ", "), o.Permissions)
}

// Choose returns the agent for a step: the first that can work, and for a review one of a make that is not avoided.
// If none can, the one that is due back first is tried, since the origin paces the tries, unless its limit is stated.
func (o Offer) Choose(lease job.Lease, now time.Time) (_ Agent, worthTrying bool) {
	rank := func(a Agent) int {
		switch {
		case a.Outage.Holds(now) && a.Outage.Stated:
			return 3
		case a.Outage.Holds(now):
			return 2
		case slices.Contains(strings.Fields(lease.Avoid), a.Make):
			return 1
		}
		return 0
	}
	best := slices.MinFunc(o.Agents, func(x, y Agent) int {
		if rank(x) == rank(y) && x.Outage.Holds(now) {
			return x.Outage.Until.Compare(y.Outage.Until)
		}
		return rank(x) - rank(y)
	})
	return best, rank(best) < 3
}

// Worker is what an origin knows of one.
type Worker struct {
	Name string `json:"name"`
	// Offer is the last that it has made.
	Offer Offer `json:"offer"`
	// Silence says why it cannot be reached, and Since is when that began or ended.
	Silence string    `json:"silence,omitempty"`
	Since   time.Time `json:"since"`
}

// Silenced returns the worker once it cannot be reached for some reason, or with none once it can.
func (w Worker) Silenced(why string, now time.Time) Worker {
	if (why == "") != (w.Silence == "") || w.Silence == Unasked || w.Since.IsZero() {
		w.Since = now
	}
	// That it has said goodbye explains the silence that follows.
	if why != NoAnswer || w.Silence != Stopped {
		w.Silence = why
	}
	return w
}

// Standing returns that of the worker as a run's agent. met is the outage that its steps have run into, if any.
// asked is when the run began to ask for it.
func (w Worker) Standing(met account.Outage, asked, now time.Time) account.Standing {
	s := account.Standing{Key: Account(w.Name), Outage: met, Most: w.Offer.Slots}
	since := slices.MaxFunc([]time.Time{w.Since, asked}, time.Time.Compare)
	switch {
	case w.Silence == Unasked || w.Since.IsZero():
		s.Outage = account.OutOfReach("it has yet to answer", since)
	case w.Silence != "":
		s.Outage = account.OutOfReach(w.Silence, since)
	case w.Offer.Slots == 0 || len(w.Offer.Agents) == 0:
		s.Outage = account.OutOfReach(TextOnly, since)
	default:
		if next, worthTrying := w.Offer.Choose(job.Lease{}, now); !worthTrying {
			s.Outage = next.Outage
		}
	}
	return s
}

// What is wrong with a worker that is asked for steps.
const (
	TextOnly = "it takes only text jobs: start it with --agent"
	NoAnswer = "it does not answer: is `mam worker` running there, with the right key and a mam that takes steps?"
	Revoked  = "its key is revoked, or it has none"
	Stopped  = "its `mam worker` was stopped"
	Unasked  = "no run asks for it now"
)

// Account returns the key under which an origin records a worker's outages.
func Account(worker string) account.Key { return account.Key(job.RemotePrefix + worker) }
