package job

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// Finish is what remains of a job once its agent has reported.
type Finish struct {
	Reported time.Time `json:"reported,omitzero"`
	// Report is the ending that the job gets unless its validation fails.
	Report Ending `json:"report,omitzero"`
	// Checking is set once the wait for children is over and the validation is due.
	Checking bool `json:"checking,omitempty"`
	// Checker runs the validation, which is Command. Attempts counts those that were begun.
	Checker  proc.ID `json:"checker,omitzero"`
	Command  proc.ID `json:"command,omitzero"`
	Attempts int     `json:"attempts,omitempty"`
}

const (
	maxAttempts = 3
	// checkSlack lets a checker record its own time-out before another takes over.
	checkSlack = 10 * time.Second
)

// Conclude takes the ending that the mailbox holds. An agent's stops the budget,
// and ends the job unless children are open or a validation is due.
func (c *Change) Conclude(e Ending, openChildren int) {
	if c.Stage() != Working && c.Stage() != Queued {
		return
	}
	if e.By != ByAgent || openChildren == 0 && !c.wantsCheck(e) {
		c.End(e)
		return
	}
	c.unhold()
	c.Pause.Since, c.Clocks.QuietSince, c.Clocks.Deadline = time.Time{}, time.Time{}, c.Now.Wall.Add(c.Terms.ChildWait)
	c.Finish = Finish{Reported: c.Now.Wall, Report: e, Checking: openChildren == 0}
	if openChildren > 0 {
		c.Note(fmt.Sprintf("the agent has reported %s; waiting for its open children (%d)", e.Status, openChildren))
	}
}

func (j Job) wantsCheck(e Ending) bool {
	return e.Status == Completed && j.Terms.Validate.Command != ""
}

func (c *Change) tickFinishing(f Facts) (Ending, bool) {
	if c.Held() && f.OpenChildren > 0 {
		return c.tickHeld(f)
	}
	if c.Finish.Checking || f.OpenChildren > 0 && c.Now.Wall.Before(c.Clocks.Deadline) {
		return Ending{}, false
	}
	if f.OpenChildren > 0 {
		const note = "no longer waiting, after %s, for its open children (%d); they go on"
		c.Note(fmt.Sprintf(note, c.Terms.ChildWait, f.OpenChildren))
	}
	c.Finish.Checking = c.wantsCheck(c.Finish.Report)
	if !c.Finish.Checking {
		// The mailbox holds this ending already, so there is nothing to compete for.
		c.End(c.Finish.Report)
	}
	return Ending{}, false
}

// ClaimCheck makes a process the one that runs the validation, if that is due and nobody is at it.
// other is the life of the last checker.
func (c *Change) ClaimCheck(self proc.ID, other proc.Life) bool {
	f := &c.Finish
	if c.Stage() != Finishing || !f.Checking || other != proc.Gone && c.Now.Wall.Before(c.Clocks.Deadline) {
		return false
	}
	if f.Attempts == maxAttempts {
		c.End(Because(ValidationFailed, fmt.Sprintf("the validation was cut short %d times", maxAttempts)))
		return false
	}
	f.Checker, f.Attempts, c.Clocks.Deadline = self, f.Attempts+1, c.Now.Wall.Add(c.Terms.Validate.Timeout+checkSlack)
	c.Note("validating: " + c.Terms.Validate.Command)
	return true
}

// ReleaseCheck makes the validation due again after an attempt that was cut short, unless a later one has begun.
func (c *Change) ReleaseCheck(attempt int) {
	if c.Stage() == Finishing && c.Finish.Attempts == attempt {
		c.Finish.Checker = proc.ID{}
	}
}

// Checked ends the job with the outcome of an attempt, unless a later one has begun. A failure is nil for a pass.
func (c *Change) Checked(attempt int, failure error) {
	switch {
	case c.Stage() != Finishing || c.Finish.Attempts != attempt:
	case failure != nil:
		c.End(Because(ValidationFailed, failure.Error()))
	default:
		c.End(c.Finish.Report)
	}
}
