// Package stall judges whether a job has stopped moving. It only notifies: a
// [Verdict] has no way to say that a job should end. It does no I/O.
package stall

import (
	"cmp"
	"fmt"
	"time"

	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/text"
	"mam.local/mam/sdk"
)

// Settings are recorded with each job.
type Settings struct {
	Off bool `json:"off,omitempty"`
	// IdleAfter is how long an agent may be idle before it is nudged.
	IdleAfter time.Duration `json:"idle_after"`
	// LostAfter is how long looks may fail before the watch is reported lost.
	LostAfter time.Duration `json:"lost_after"`
	// RetryAfter is the wait before the first retry of a turn that an API error ended. It doubles.
	RetryAfter time.Duration `json:"retry_after"`
}

// Watch is what the judge remembers between looks.
type Watch struct {
	// Episode is what the pane has shown, unbroken, Since then. Topic tells one dialog or error from the next.
	Episode Episode   `json:"episode,omitempty"`
	Topic   string    `json:"topic,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Told is set once this episode has been dealt with.
	Told bool `json:"told,omitempty"`

	// BlindSince is when looks began to fail.
	BlindSince time.Time `json:"blind_since,omitzero"`
	Lost       bool      `json:"lost,omitempty"`

	// IdleTold and Nudged are each set once in a job's life.
	IdleTold bool `json:"idle_told,omitempty"`
	Nudged   bool `json:"nudged,omitempty"`
	// Retries counts those since the agent last reported.
	Retries int `json:"retries,omitempty"`
}

// Episode is a stretch of time in which a pane needs the same thing.
type Episode string

// The episodes. A pane that is at work is in none.
const (
	Blocked      Episode = "blocked"
	Unrecognised Episode = "unrecognised"
	Idle         Episode = "idle"
	APIError     Episode = "api_error"
)

// Facts are one look at an open job.
type Facts struct {
	Sight session.Sight
	Agent string
	// Owed is set when the agent has taken the job, and waits for no answer.
	Owed bool
	Now  time.Time
	// Watched is how long a supervisor has been looking without a break.
	Watched time.Duration
}

// Verdict is all that the judge can ask for.
type Verdict struct {
	// Notice is a line for the job's log and for the person. Note is one for the log alone.
	Notice, Note string
	Prompt       Prompt
}

// Prompt is a sentence to type to an idle agent.
type Prompt int

// The prompts.
const (
	None Prompt = iota
	Nudge
	Retry
)

// MaxRetries is how often in a row a turn that an API error ended is retried.
const MaxRetries = 3

// Prefix begins every notice.
const Prefix = "stalled:"

const (
	noticeLength      = 160
	unrecognisedAfter = time.Minute
	// provenIdleAfter stands for IdleAfter when the agent's own record shows that its turn is over.
	provenIdleAfter = 30 * time.Second
)

func notice(kind, detail string) string { return text.Line(Prefix+kind+" "+detail, noticeLength) }

// Judge takes in one look at the pane of an open job.
func Judge(w Watch, set Settings, f Facts) (Watch, Verdict) {
	if f.Sight.Err != nil {
		return judgeBlind(w, set, f)
	}
	var v Verdict
	if !w.BlindSince.IsZero() {
		// What happened unseen may have broken the episode.
		w.BlindSince, w.Lost, w.Since = time.Time{}, false, f.Now
		v.Note = "the pane can be seen again"
	}
	if episode, topic := classify(w, f); episode != w.Episode || topic != w.Topic {
		w.Episode, w.Topic, w.Since, w.Told = episode, topic, f.Now, false
	}
	if w.Told {
		return w, v
	}
	s, lasted := f.Sight, min(f.Now.Sub(w.Since), f.Watched)
	switch {
	case w.Episode == Blocked:
		v.Notice = notice(string(Blocked), cmp.Or(s.Detail, "the agent is waiting for an answer"))
	case w.Episode == Unrecognised && lasted >= unrecognisedAfter:
		v.Notice = notice(string(Unrecognised), fmt.Sprintf("mam has not recognised the screen of %s %s for a minute; its adapter may need an upgrade",
			f.Agent, cmp.Or(s.AgentVersion, "(version unknown)")))
	case w.Episode == APIError && w.Retries == MaxRetries:
		w.Retries++
		v.Notice = notice(string(APIError), fmt.Sprintf("after %d retries: %s", MaxRetries, s.Detail))
	case w.Episode == APIError && lasted >= set.RetryAfter<<w.Retries && s.Ready():
		w.Retries++
		v.Prompt, v.Note = Retry, text.Line(fmt.Sprintf("retry %d of %d after an API error: %s", w.Retries, MaxRetries, s.Detail), noticeLength)
	case w.Episode == Idle && lasted >= idleWindow(set, s):
		return judgeIdle(w, v, s, lasted)
	default:
		return w, v
	}
	w.Told = true
	return w, v
}

func classify(w Watch, f Facts) (episode Episode, topic string) {
	switch s := f.Sight; {
	case s.State == sdk.StateBlocked, s.State == sdk.StateNeedsLogin:
		return Blocked, text.Line(s.Detail, noticeLength)
	case s.State == sdk.StateUnknown && s.Drift == "":
		return Unrecognised, ""
	case !f.Owed || !s.AtPrompt() || s.State == sdk.StateLimited:
		return "", ""
	case s.State == sdk.StateAPIError && w.Retries <= MaxRetries:
		return APIError, s.Since.UTC().Format(time.RFC3339Nano)
	case s.Background, s.Box.Readable && !s.Ready():
		return "", ""
	default:
		return Idle, string(s.State)
	}
}

func idleWindow(set Settings, s session.Sight) time.Duration {
	if s.TurnEnded {
		return min(set.IdleAfter, provenIdleAfter)
	}
	return set.IdleAfter
}

func judgeIdle(w Watch, v Verdict, s session.Sight, lasted time.Duration) (Watch, Verdict) {
	action := "its input box cannot be read, so it is not reminded"
	if s.Ready() && !w.Nudged {
		w.Nudged, v.Prompt, action = true, Nudge, "it is being reminded, once"
	}
	if !w.IdleTold {
		w.IdleTold = true
		v.Notice = notice(string(Idle), fmt.Sprintf("the agent has been idle for %s without reporting; %s", lasted.Round(time.Second), action))
	}
	return w, v
}

// judgeBlind handles a look that failed, which never means that nothing happened.
func judgeBlind(w Watch, set Settings, f Facts) (Watch, Verdict) {
	switch {
	case w.BlindSince.IsZero():
		w.BlindSince = f.Now
		return w, Verdict{Notice: notice("watch_error", f.Sight.Err.Error())}
	case !w.Lost && f.Now.Sub(w.BlindSince) >= set.LostAfter:
		w.Lost = true
		return w, Verdict{Notice: notice("watch_lost", fmt.Sprintf("the pane has not been seen for %s; the job's clocks keep running", set.LostAfter))}
	}
	return w, Verdict{}
}
