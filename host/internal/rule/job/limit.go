package job

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

// Pause is a job's wait at the account's usage limit, during which its clocks stand still.
type Pause struct {
	// Since is zero while the clocks run. Until is when the limit lifts, or zero if the agent does not say.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Spent is the length of the earlier pauses.
	Spent time.Duration `json:"spent,omitempty"`
	// Answered is when mam last told the agent to go on. A limit recorded before that is over.
	Answered time.Time `json:"answered,omitzero"`
}

// blindWait is how long to wait at a limit whose end is not known.
const blindWait = 30 * time.Minute

// Paused reports whether the job's clocks stand still.
func (j Job) Paused() bool { return !j.Pause.Since.IsZero() }

// noteLimit pauses and resumes the clocks, and reports whether the agent should be told to go on.
func (c *Change) noteLimit(look session.Look) bool {
	now, p := c.Now.Wall, &c.Pause
	limited := look.State == sdk.StateLimited
	switch {
	case look.Err != nil:
		return false
	case c.Status == Pending:
		limited = limited && now.Before(look.Until)
	case look.TurnEnded && !look.Since.After(c.Delivered), look.TurnEnded && !look.Since.After(p.Answered):
		limited = false
	}
	if !limited {
		c.unpause()
		return false
	}
	// The screen may show a limit before the agent has recorded its end.
	if c.Paused() && p.Until.IsZero() && !look.Until.IsZero() {
		c.Note("the usage limit lasts" + lifts(look.Until))
	}
	// An agent that counts down on its screen gives a slightly different time at each look.
	if !c.Paused() || look.Until.Sub(p.Until).Abs() > 2*time.Minute {
		p.Until = look.Until
	}
	if !c.Paused() {
		p.Since = now
		c.Notify(text.Line(stall.Prefix+"limited the clocks are paused"+lifts(p.Until)+". "+look.Detail, 160))
	}
	resume := p.Since.Add(blindWait)
	if !p.Until.IsZero() {
		// A limit that comes back with a reset in the past must not be hammered.
		resume = later(p.Until, p.Since).Add(c.Terms.LimitResume)
	}
	if c.Status == Pending || now.Before(resume) || !look.Ready() {
		return false
	}
	p.Answered = now
	c.unpause()
	return true
}

func (c *Change) unpause() {
	if !c.Paused() {
		return
	}
	waited := c.Now.Wall.Sub(c.Pause.Since)
	c.postpone(waited)
	c.Pause = Pause{Spent: c.Pause.Spent + waited, Answered: c.Pause.Answered}
	c.Note(fmt.Sprintf("the clocks run again, after %s at the usage limit", waited.Round(time.Second)))
}

// pauseBound is the latest that the present pause may end.
func (j Job) pauseBound() time.Time { return j.Pause.Since.Add(j.Terms.LimitWait - j.Pause.Spent) }

func (c *Change) tickPaused(f Facts) (Ending, bool) {
	bound := c.pauseBound()
	// A supervisor that has just started has yet to see whether the limit has lifted.
	overstayed := !c.Now.Wall.Before(bound.Add(c.Terms.LimitResume)) && (f.Watched >= firstLook || c.Overdue(c.Now))
	if !c.Pause.Until.After(bound) && !overstayed {
		return Ending{}, false
	}
	const detail = "the account is at its usage limit%s, and a job waits %s at most"
	return Because(UsageLimited, fmt.Sprintf(detail, lifts(c.Pause.Until), c.Terms.LimitWait)), true
}

func lifts(until time.Time) string {
	if until.IsZero() {
		return ""
	}
	return " until " + until.UTC().Format(time.RFC3339)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
