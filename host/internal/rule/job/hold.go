package job

import (
	"cmp"
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// Hold is a job's wait for a person, during which its clocks stand still.
type Hold struct {
	// Since is zero while the clocks run. Spent is the length of the earlier holds.
	Since time.Time     `json:"since,omitzero"`
	Spent time.Duration `json:"spent,omitempty"`
	// ForChild is set while a job that this one's agent submitted waits for a person.
	ForChild bool `json:"for_child,omitempty"`
}

// WaitsForPerson reports whether the job cannot go on until someone answers a dialog or a question, or logs in, for
// its own agent or for that of a child.
func (j Job) WaitsForPerson() bool {
	// A step's worker says that at once, and an ordinary job's with each heartbeat.
	afar := j.Remote.Afar.Need.ID != 0 || j.Remote.Waiting && !j.Remote.Lease.Held()
	return j.Asking() || j.Blocked() || j.Open() && !j.Finish.Checking && (j.Hold.ForChild || afar)
}

// Watched reports whether what was last seen in the pane still matters: the job needs its agent, which is there.
func (j Job) Watched() bool {
	return j.Stage() == Working || j.Stage() == Queued && j.Delivery.Hindrance != Lost
}

// Blocked reports whether the job's agent is at a dialog, or needs a login.
func (j Job) Blocked() bool { return j.Watched() && j.Watch.AwaitsPerson() }

// Held reports whether the job's clocks stand still for a person.
func (j Job) Held() bool { return j.Open() && !j.Hold.Since.IsZero() }

// Attend stops the clocks as the job begins to wait for a person, and starts them as it ceases to.
// It follows every change.
func (c *Change) Attend() {
	switch {
	case !c.mayHold():
		c.unhold()
	case !c.Held():
		c.Hold.Since = c.Now.Wall
	}
}

func (j Job) mayHold() bool {
	switch {
	case !j.WaitsForPerson(), j.Terms.AnswerWait == 0, j.Paused():
		return false
	case j.Route.Traits().Relayed && j.Stage() != Finishing: // its worker keeps the clocks
		return false
	case j.Stage() == Queued:
		return j.OfTask
	}
	// A parent's wait does not end it, as the child's own does that.
	return j.Asking() || j.Blocked() || j.Hold.Spent < j.Terms.AnswerWait
}

func (c *Change) unhold() {
	if c.Hold.Since.IsZero() {
		return
	}
	waited := c.Now.Wall.Sub(c.Hold.Since)
	c.Hold.Since, c.Hold.Spent = time.Time{}, c.Hold.Spent+waited
	if c.Open() {
		c.postpone(waited)
	}
}

// holdBound is the latest that the present hold may end.
func (j Job) holdBound() time.Time { return j.Hold.Since.Add(j.Terms.AnswerWait - j.Hold.Spent) }

func (c *Change) tickHeld(f Facts) (Ending, bool) {
	// A supervisor that has just started has yet to see whether the answer was given in the pane.
	if c.Now.Wall.Before(c.holdBound()) || f.Watched < firstLook && !c.Overdue(c.Now) {
		return Ending{}, false
	}
	asked := c.Watch.Topic
	switch {
	case c.Asking():
		asked = c.Dialogue.Question
	case !c.Blocked():
		c.unhold()
		return Ending{}, false
	}
	detail := fmt.Sprintf("nobody answered within %s: %s", c.Terms.AnswerWait, asked)
	return Because(AgentBlocked, text.Line(detail, 400)), true
}

// Left is the longest that a running job may still take, were nothing but its clocks to end it.
func (j Job) Left(now time.Time) time.Duration {
	if stopped := cmp.Or(j.Pause.Since, j.Hold.Since); !stopped.IsZero() {
		return j.Due().Sub(now) + j.Clocks.Deadline.Sub(stopped)
	}
	return j.Clocks.Deadline.Sub(now)
}
