package job

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// Clocks are a job's deadlines, kept as data so that any process can apply them.
type Clocks struct {
	// Mark is an instant at which the times below were true. It shows how long the machine has slept since.
	Mark proc.Instant `json:"mark"`
	// NextSince is when the job came to the head of its queue.
	NextSince time.Time `json:"next_since,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
	// QuietSince is when the agent last gave a sign. It is zero while the heartbeat flows.
	QuietSince time.Time `json:"quiet_since,omitzero"`
}

// Facts are what the clocks need to know, about a job at the head of its queue.
type Facts struct {
	// Life is that of the job's process, or before delivery of its session's.
	Life proc.Life
	// Closed says why the job cannot go on in its session. For a queued job, only a stop is a reason.
	Closed string
	// Watched is how long a supervisor has been at work without a break. Time
	// in which none could supply a heartbeat or deliver counts against nobody.
	Watched time.Duration
	// OpenChildren is needed once the agent has reported.
	OpenChildren int
	// Disowned is set when the parent was cancelled.
	Disowned bool
}

const (
	// smallestSkip is well above the error of reading two clocks one after the other.
	smallestSkip = time.Second
	// firstLook is the time that a new supervisor gets to deliver before the queue's clock may end a job.
	firstLook = 3 * time.Second
)

// Wake moves the job's times on by however long the machine has slept.
func (c *Change) Wake() {
	skipped := c.Now.Skipped(c.Clocks.Mark)
	if skipped.Abs() < smallestSkip && c.Now.Boot == c.Clocks.Mark.Boot {
		return
	}
	if c.Now.Boot != c.Clocks.Mark.Boot && c.Delivery.Hindrance == Lost {
		c.Clocks.NextSince = time.Time{}
	}
	c.Clocks.Mark = c.Now
	c.postpone(skipped)
	shift(skipped, &c.Delivery.LastKey, &c.Watch.Since, &c.Watch.BlindSince, &c.Watch.Tried)
	shift(skipped, &c.Pause.Since, &c.Hold.Since)
	shift(skipped, &c.Remote.Contact, &c.Remote.OutageSince, &c.Remote.TroubleSince)
}

func (c *Change) postpone(by time.Duration) {
	shift(by, &c.Clocks.NextSince, &c.Clocks.Deadline, &c.Clocks.QuietSince)
}

func shift(by time.Duration, times ...*time.Time) {
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
}

// Tick starts and stops the clocks, and returns the ending that is due, if any.
// It does not end the job: the agent may have got to the mailbox first.
func (c *Change) Tick(f Facts) (Ending, bool) {
	stage := c.Stage()
	switch {
	case stage != Over && f.Disowned:
		return ParentCancelled(c.Parent), true
	case c.Remote.Lease.Held():
		return Ending{}, false // see TickLease
	case c.Route.Traits().Relayed && (stage == Queued || stage == Working):
		return c.tickRemote(f)
	}
	switch stage {
	case Queued:
		return c.tickQueue(f)
	case Working:
		return c.tickRunning(f)
	case Finishing:
		return c.tickFinishing(f)
	case Over:
	}
	return Ending{}, false
}

func (c *Change) tickQueue(f Facts) (Ending, bool) {
	switch {
	case f.Closed != "":
		return Because(TargetNotFound, f.Closed), true
	case f.Life == proc.Gone:
		return c.tickLost(f)
	case c.Delivery.Hindrance == Lost:
		c.Delivery.Hindrance, c.Clocks.NextSince = "", c.Now.Wall
		c.Note(fmt.Sprintf("waiting: the agent of %s is being resumed", c.To))
	case c.Paused():
		return c.tickPaused(f)
	case c.Held():
		return c.tickHeld(f)
	case c.Clocks.NextSince.IsZero():
		c.Clocks.NextSince = c.Now.Wall
	}
	patience := c.Terms.Queue
	if c.Delivery.Hindrance == "" {
		// Nobody has looked at the pane yet, so it may be free.
		patience = max(patience, firstLook)
	}
	if c.Now.Wall.Sub(c.Clocks.NextSince) < patience || f.Watched < min(c.Terms.Queue, firstLook) {
		return Ending{}, false
	}
	label := SessionBusy
	if c.Delivery.Hindrance.needsAnswer() {
		label = AgentBlocked
	}
	detail := fmt.Sprintf("not delivered within %s: %s", c.Terms.Queue, c.Delivery.Hindrance.Explain())
	return Because(label, detail), true
}

func (c *Change) tickRunning(f Facts) (Ending, bool) {
	switch {
	case f.Life == proc.Gone && f.Closed != "":
		return Cancellation(f.Closed), true
	case f.Life == proc.Gone:
		return Because(AgentExited, "the agent exited without reporting"), true
	case c.Paused():
		return c.tickPaused(f)
	case c.Held():
		return c.tickHeld(f)
	case !c.Now.Wall.Before(c.Clocks.Deadline):
		return Because(WallClockTimeout, fmt.Sprintf("the budget of %s is spent", c.Allowance())), true
	case c.Route.Traits().ByHand:
		return Ending{}, false
	}
	var silence string
	switch {
	case c.MailboxFault != "":
		silence = "its mailbox cannot be read: " + c.MailboxFault
	case f.Life == proc.Stopped:
		silence = "its process is stopped"
	case !c.Delivery.Taken:
		silence = "it was never seen to take the job"
	default:
		c.Clocks.QuietSince = time.Time{}
		return Ending{}, false
	}
	if c.Clocks.QuietSince.IsZero() {
		c.Clocks.QuietSince = c.Now.Wall
	}
	if min(c.Now.Wall.Sub(c.Clocks.QuietSince), f.Watched) < c.Terms.Idle {
		return Ending{}, false
	}
	return Because(DeadlineTimeout, fmt.Sprintf("no sign of the agent for %s: %s", c.Terms.Idle, silence)), true
}

// Due returns when the next clock runs out, or zero if none runs.
func (j Job) Due() time.Time {
	switch {
	case j.Paused() && j.Open():
		return j.pauseBound().Add(j.Terms.LimitResume)
	case j.Held():
		return j.holdBound()
	case j.Status == Pending && !j.Clocks.NextSince.IsZero():
		return j.Clocks.NextSince.Add(j.Terms.Queue)
	case j.Status != Running:
		return time.Time{}
	}
	if idle := j.Clocks.QuietSince.Add(j.Terms.Idle); !j.Clocks.QuietSince.IsZero() && idle.Before(j.Clocks.Deadline) {
		return idle
	}
	return j.Clocks.Deadline
}

// Overdue reports whether the supervisor has missed the job's deadline by more than the grace.
func (j Job) Overdue(now proc.Instant) bool {
	deadline := j.Clocks.Deadline
	if j.Paused() || j.Held() {
		deadline = j.Due()
	}
	late := now.Wall.Sub(deadline) - now.Skipped(j.Clocks.Mark)
	return j.Status == Running && !j.Remote.Lease.Held() && late > j.Terms.Grace
}
