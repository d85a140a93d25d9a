// Package stall judges whether a job has stopped moving. It only notifies: a
// [Verdict] has no way to say that a job should end. It does no I/O.
package stall

import (
	"cmp"
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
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
	// Dialog is the serial of the session's wait at the last look.
	Dialog int `json:"dialog,omitempty"`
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
	// Logins counts the tries of a login that has lapsed. A report ends the lapse, and Reports is how many there were.
	Logins  int `json:"logins,omitempty"`
	Reports int `json:"reports,omitempty"`
	// Tried is when the last of those tries began, for as long as it may yet be refused.
	Tried time.Time `json:"tried,omitzero"`
}

// Facts are one look at an open job.
type Facts struct {
	Look  session.Look
	Agent string
	// Owed is set when the agent has taken the job, and waits for no answer.
	Owed bool
	// Due is set unless the job waits for an answer, so that it needs the agent to go on. Owed implies it.
	Due bool
	// Hindrance says in words what keeps a pending job from being typed.
	Hindrance string
	// Reports is how many times the agent has reported.
	Reports int
	Now     time.Time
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
	TryLogin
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
	// heldAfter stands for IdleAfter when the screen shows what holds the job up.
	heldAfter = 30 * time.Second
)

func notice(kind, detail string) string { return text.Line(Prefix+kind+" "+detail, noticeLength) }

// Judge takes in one look at the pane of an open job.
func Judge(w Watch, set Settings, f Facts) (Watch, Verdict) {
	if f.Look.Err != nil {
		return judgeBlind(w, set, f)
	}
	var v Verdict
	if !w.BlindSince.IsZero() {
		// What happened unseen may have broken the episode.
		w.BlindSince, w.Lost, w.Since = time.Time{}, false, f.Now
		v.Note = "the pane can be seen again"
	}
	f.Due = f.Due || f.Owed
	if w.Logins == 0 || f.Reports != w.Reports {
		w.Logins, w.Reports = 0, f.Reports
	}
	if w.Logins == 0 || f.Now.Sub(w.Tried) > longestTry {
		w.Tried = time.Time{}
	}
	if episode, topic := classify(w, f); episode != w.Episode || !SameTopic(topic, w.Topic) {
		w.Episode, w.Topic, w.Since, w.Told = episode, topic, f.Now, false
	}
	look, lasted := f.Look, min(f.Now.Sub(w.Since), f.Watched)
	if look.State == sdk.StateNeedsLogin && (w.Told || w.Logins > 0) && v.Note == "" {
		w.Told = true
		return tryLogin(w, set, f)
	}
	held := lasted >= min(set.IdleAfter, heldAfter)
	switch {
	case w.Told:
		return w, v
	case w.Episode == Blocked:
		v.Notice = notice(string(Blocked), cmp.Or(look.Detail, "the agent is waiting for an answer"))
	case w.Episode == Unrecognised && lasted >= unrecognisedAfter:
		const detail = "mam has not recognised the screen of %s %s for a minute: " +
			"another view, a small pane, or an adapter to upgrade"
		version := cmp.Or(look.AgentVersion, "(version unknown)")
		v.Notice = notice(string(Unrecognised), fmt.Sprintf(detail, f.Agent, version))
	case w.Episode == Draft && held, w.Episode == NotReading && held:
		v.Notice = notice(string(w.Episode), w.Obstacle())
	case w.Episode == Background && lasted >= idleWindow(set, look):
		v.Note = "waiting: the agent is at rest and has not reported, " +
			"but has work in the background, so it is not reminded"
	case w.Episode == Held && held:
		v.Note = "waiting: " + f.Hindrance
	case w.Episode == APIError && w.Retries == MaxRetries:
		w.Retries++
		v.Notice = notice(string(APIError), fmt.Sprintf("after %d retries: %s", MaxRetries, look.Detail))
	case w.Episode == APIError && lasted >= set.RetryAfter<<w.Retries && look.Ready():
		w.Retries++
		v.Prompt = Retry
		note := fmt.Sprintf("retry %d of %d after an API error: %s", w.Retries, MaxRetries, look.Detail)
		v.Note = text.Line(note, noticeLength)
	case w.Episode == Idle && lasted >= idleWindow(set, look):
		return judgeIdle(w, v, f, lasted)
	default:
		return w, v
	}
	w.Told = true
	return w, v
}

func idleWindow(set Settings, look session.Look) time.Duration {
	if look.TurnEnded {
		return min(set.IdleAfter, provenIdleAfter)
	}
	return set.IdleAfter
}

func judgeIdle(w Watch, v Verdict, f Facts, lasted time.Duration) (Watch, Verdict) {
	action := "its input box cannot be read, so it is not reminded"
	switch {
	case w.Nudged:
		action = "it has had its one reminder"
	case f.Look.Ready():
		w.Nudged, v.Prompt, action = true, Nudge, "it is being reminded, once"
	}
	detail := fmt.Sprintf("the agent has been idle for %s without reporting; %s", lasted.Round(time.Second), action)
	switch {
	case !w.IdleTold:
		v.Notice = notice(string(Idle), detail)
	case v.Prompt == None:
		v.Note = "waiting: " + detail
	}
	// A reminder that could not be typed is due again, and one that has no effect is worth a line.
	w.IdleTold, w.Told = true, v.Prompt == None
	if v.Prompt == Nudge {
		w.Since = f.Now
	}
	return w, v
}

// judgeBlind handles a look that failed, which never means that nothing happened.
func judgeBlind(w Watch, set Settings, f Facts) (Watch, Verdict) {
	switch {
	case w.BlindSince.IsZero():
		w.BlindSince = f.Now
		return w, Verdict{Notice: notice("watch_error", f.Look.Err.Error())}
	case !w.Lost && f.Now.Sub(w.BlindSince) >= set.LostAfter:
		w.Lost = true
		detail := fmt.Sprintf("the pane has not been seen for %s; the job's clocks keep running", set.LostAfter)
		return w, Verdict{Notice: notice("watch_lost", detail)}
	}
	return w, Verdict{}
}
