// Package account owns what is known of the accounts that agents work on: which cannot work now, and when to try each
// again. It does no I/O: package backlog goes by it.
package account

import "time"

// Key is the same for all sessions that use one account, in any workspace.
type Key string

// Cause is why an account cannot work.
type Cause string

// The causes.
const (
	Limit Cause = "limit"
	Down  Cause = "outage"
	Login Cause = "login"
	// NoStart is an agent that does not reach its prompt.
	NoStart Cause = "start"
	// Unreachable is a worker that does not answer, and Unable one that answers and cannot do a step.
	Unreachable Cause = "unreachable"
	Unable      Cause = "unable"
)

// Outage is a spell in which an account cannot work. It lasts until a job shows that it can, and the zero one is none.
type Outage struct {
	Cause Cause `json:"cause"`
	// Detail is in the agent's own words.
	Detail string `json:"detail"`
	// Since is when it was last met. Nothing is started on the account before Until.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Stated is set if Until is a reset that the agent has named. Otherwise it is mam's guess after so many Tries.
	Stated bool `json:"stated,omitempty"`
	Tries  int  `json:"tries,omitempty"`
}

// longestWait bounds the wait between two tries of an account.
const longestWait = 15 * time.Minute

// Holds reports whether the account is to be left alone. A worker says itself when it is back.
func (o Outage) Holds(now time.Time) bool { return now.Before(o.Until) || o.Cause == Unreachable }

// Overdue reports whether a worker has been of no use for so long that a person should look.
func (o Outage) Overdue(now time.Time) bool {
	const mostTries = 6 // by default, their waits add up to longestWait
	return o.Cause == Unreachable && !now.Before(o.Until) || o.Cause == Unable && o.Tries >= mostTries
}

// OutOfReach returns the outage of a worker. Its Until is when a run gives up waiting, and asks for a person.
func OutOfReach(why string, since time.Time) Outage {
	return Outage{Cause: Unreachable, Detail: why, Since: since, Until: since.Add(longestWait)}
}

// Met returns the outage once a job that began at some time has run into news. The waits double from first.
func (o Outage) Met(news Outage, begun time.Time, first time.Duration) Outage {
	switch {
	case news.Stated:
		return news
	case begun.Before(o.Since) && (o.Stated || o.Cause == news.Cause):
		return o // the jobs that were under way all meet it, and that is one try
	}
	news.Tries = o.Tries + 1
	news.Until = news.Since.Add(news.wait(first))
	return news
}

func (o Outage) wait(first time.Duration) time.Duration {
	const mostDoublings = 16
	return min(min(first, longestWait)<<min(o.Tries-1, mostDoublings), longestWait)
}

// Trying returns the outage as a job is sent to find out whether it is over. The others wait for that one.
func (o Outage) Trying(now time.Time, first time.Duration) Outage {
	if o.Tries > 0 {
		o.Until = now.Add(o.wait(first))
	}
	return o
}

// Proven returns the outage once a job that began at some time has worked on the account.
func (o Outage) Proven(begun time.Time) Outage {
	if begun.Before(o.Since) || o.Stated && o.Holds(begun) {
		return o
	}
	return Outage{}
}

// Hasten has the next try come at once, unless the agent has said that it would be in vain.
func (o Outage) Hasten(now time.Time) Outage {
	if !o.Stated && o.Holds(now) {
		o.Until = now
	}
	return o
}

// Words says what is wrong, after the agent's name. It changes only with the cause or a stated reset.
func (o Outage) Words() string {
	switch {
	case o.Stated:
		return "is at its usage limit until " + Clock(o.Until)
	case o.Cause == Limit:
		return "is at its usage limit"
	case o.Cause == Login:
		return "has lost its login"
	case o.Cause == NoStart:
		return "does not start"
	case o.Cause == Unreachable:
		return "cannot be reached"
	case o.Cause == Unable:
		return "cannot take steps"
	}
	return "gets no answer from its API"
}

// Clock writes the end of a wait as a person reads it. A weekly limit needs the date.
func Clock(t time.Time) string { return t.Local().Format("15:04 on Monday 2 January") }

// Standing is how an agent's account stands.
type Standing struct {
	Key    Key
	Outage Outage
	// Sessions counts those that runs have open on it, if the user allows only Most. A worker's are its slots.
	Sessions, Most int
}

// Full reports whether the account has all the sessions that it may.
func (s Standing) Full() bool { return s.Most > 0 && s.Sessions >= s.Most }
