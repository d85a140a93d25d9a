// Package stall judges whether a job has stopped moving. It only notifies: a
// [Verdict] has no way to say that a job should end. It does no I/O.
package stall

import (
	"cmp"
	"time"

	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/text"
	"mam.local/mam/sdk"
)

// Watch is what the judge remembers between looks.
type Watch struct {
	// Episode is what the pane has shown, unbroken, Since then.
	Episode Episode   `json:"episode,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Told is set once this episode has been reported.
	Told bool `json:"told,omitempty"`
}

// Episode is a stretch of time in which a pane needs the same thing.
type Episode string

// The episodes. A pane that is at work is in none.
const (
	Blocked      Episode = "blocked"
	Unrecognised Episode = "unrecognised"
)

// Verdict is all that the judge can ask for.
type Verdict struct {
	// Notice is a line for the job's log and for the person, or empty.
	Notice string
}

// Prefix begins every notice.
const Prefix = "stalled:"

const (
	noticeLength      = 160
	unrecognisedAfter = time.Minute
)

// Judge takes in one look at the pane of an open job.
func Judge(w Watch, s session.Sight, agent string, now time.Time) (Watch, Verdict) {
	if s.Err != nil {
		return w, Verdict{}
	}
	var episode Episode
	switch {
	case s.State == sdk.StateBlocked, s.State == sdk.StateNeedsLogin:
		episode = Blocked
	case s.State == sdk.StateUnknown && s.Drift == "":
		episode = Unrecognised
	}
	if episode != w.Episode {
		w = Watch{Episode: episode, Since: now}
	}
	var detail string
	switch {
	case w.Told:
	case episode == Blocked:
		detail = cmp.Or(s.Detail, "the agent is waiting for an answer")
	case episode == Unrecognised && now.Sub(w.Since) >= unrecognisedAfter:
		detail = "mam has not recognised the screen of " + agent + " " + cmp.Or(s.AgentVersion, "(version unknown)") +
			" for a minute; its adapter may need an upgrade"
	}
	if detail == "" {
		return w, Verdict{}
	}
	w.Told = true
	return w, Verdict{Notice: text.Line(Prefix+string(episode)+" "+detail, noticeLength)}
}
