package stall

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/sdk"
)

// Episode is a stretch of time in which a pane needs the same thing.
type Episode string

// The episodes. A pane that is at work is in none.
const (
	Blocked      Episode = "blocked"
	Unrecognised Episode = "unrecognised"
	Idle         Episode = "idle"
	APIError     Episode = "api_error"
	Draft        Episode = "draft"
	NotReading   Episode = "not_reading"
	Background   Episode = "background"
	// Held is any other wait of a job that has yet to be typed.
	Held Episode = "held"
)

// AwaitsPerson reports whether the pane is at a dialog or needs a login, and has not long been out of sight.
func (w Watch) AwaitsPerson() bool { return (w.Episode == Blocked || w.Trying()) && !w.Lost }

// Obstacle says what a person has to clear away in the pane, besides a dialog, or nothing.
func (w Watch) Obstacle() string {
	switch w.Episode {
	case Draft:
		return "the agent's input box holds a draft, and mam types nothing until it is sent or cleared"
	case NotReading:
		return "the agent is suspended, or another program has its terminal"
	case Unrecognised:
		return "the agent's screen is not recognised"
	case Idle:
		return "the agent is idle and has not reported"
	default:
		return ""
	}
}

// classify leaves a pane in no episode only if it is at work, or if another rule tells of its wait.
func classify(w Watch, f Facts) (episode Episode, topic string) {
	look := f.Look
	limited := look.State == sdk.StateLimited
	illegible := f.Due && !f.Owed && look.AtPrompt() && !look.Box.Readable
	switch {
	case look.State == sdk.StateBlocked, look.State == sdk.StateNeedsLogin:
		return Blocked, text.Line(look.Detail, noticeLength)
	case look.Drift != "":
		return "", ""
	case f.Due && !look.Reading:
		return NotReading, ""
	case look.State == sdk.StateUnknown, look.State == sdk.StateStarting, illegible:
		return Unrecognised, ""
	case f.Due && look.AtPrompt() && look.HasDraft() && (!limited || f.Now.After(look.Until)):
		return Draft, ""
	case f.Hindrance != "":
		return Held, f.Hindrance
	case !f.Owed || !look.AtPrompt() || limited:
		return "", ""
	case look.State == sdk.StateAPIError && w.Retries <= MaxRetries && look.Box.Readable:
		return APIError, look.Since.UTC().Format(time.RFC3339Nano)
	case look.Background, look.NeedsHalt():
		return Background, ""
	default:
		return Idle, fmt.Sprint(look.State, " ", look.Box.Readable)
	}
}
