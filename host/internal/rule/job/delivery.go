package job

import (
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Delivery is how far the job has come on its way into the pane.
type Delivery struct {
	// Hindrance is what last kept a pending job from being typed.
	Hindrance Hindrance `json:"hindrance,omitempty"`
	// Taken is set once the agent has reported, has signalled that it got the pointer, or was seen at work after that.
	Taken bool `json:"taken,omitempty"`
	// LastKey is when mam last pressed a key for this job, and Presses how often since the last line.
	LastKey time.Time `json:"last_key,omitzero"`
	Presses int       `json:"presses,omitempty"`
	// Prompted is set from a later line of mam's until the agent is seen to act on it.
	Prompted bool `json:"prompted,omitempty"`
	// Interrupt is set while a cancelled job's agent has yet to be stopped.
	Interrupt bool `json:"interrupt,omitempty"`
	// Stirred is set once mam has ended background work of a cancelled job, which an agent may answer with a new turn.
	Stirred bool `json:"stirred,omitempty"`
}

// Move is what to do at a pane's keyboard.
type Move int

// The moves. A job's pointer is typed at most once, so only a pending job is given TypePointer.
const (
	Wait Move = iota
	TypePointer
	PressEnter
	ClearOwnLine
	Interrupt
	// Halt goes on where a cancel's interrupt was not enough, and EndCommands ends what the job has left running.
	Halt
	EndCommands
	// TryLogin types [Job.LoginLine].
	TryLogin
	// The rest each type a sentence: see [Job.Line].
	Nudge
	Retry
	GoOn
	PointToReply
	PointToNote
)

const (
	// echo is how long an agent gets to show the effect of a key. It doubles with each repeat.
	echo = 400 * time.Millisecond
	// interruptGap is longer than the time within which some agents take a second interrupt as the order to quit.
	interruptGap = 3 * time.Second
	// interruptPatience bounds the attempt to stop a cancelled job's agent. The next job still waits until it is idle.
	interruptPatience = 15 * time.Second
)

// NextMove takes in a look at the pane, and returns the move that it calls for.
func (c *Change) NextMove(look session.Look, typed []session.TypedLine) Move {
	_, own := look.OwnLine(typed)
	switch {
	case c.Stage() == Queued:
		c.noteLimit(look)
		return c.moveWhileQueued(look, own)
	case c.Stage() == Working:
		return c.moveWhileWorking(look, typed)
	case c.Delivery.Interrupt:
		return c.windDown(look, own)
	}
	return Wait
}

func (c *Change) moveWhileQueued(look session.Look, own bool) Move {
	hindrance := Busy
	switch {
	case look.Err != nil || look.Drift != "":
		hindrance = Unreachable
	case !look.Reading:
		hindrance = NotReading
	case look.State == sdk.StateBlocked:
		hindrance = Dialog
	case look.State == sdk.StateNeedsLogin:
		hindrance = Login
	case look.State == sdk.StateLimited && c.Now.Wall.Before(look.Until):
		hindrance = Limit
	case look.Ready():
		return TypePointer
	case own:
		return c.press(ClearOwnLine)
	case look.State == sdk.StateUnknown, look.AtPrompt() && !look.Box.Readable:
		hindrance = Unreadable
	case look.AtPrompt():
		hindrance = Draft
	}
	if hindrance != c.Delivery.Hindrance && (hindrance == Draft || hindrance == NotReading) {
		c.Note("waiting: " + hindrance.Explain())
	}
	c.Delivery.Hindrance = hindrance
	return Wait
}

func (c *Change) moveWhileWorking(look session.Look, typed []session.TypedLine) Move {
	d := &c.Delivery
	unsent := len(typed) > 0 && typed[0].Pointer == c.ID.Pointer() && look.Holds(typed[0].Text)
	if unsent && (c.Acknowledged.IsZero() || d.Prompted) {
		d.Taken = d.Taken && d.Prompted
		return c.press(PressEnter)
	}
	atWork := look.State == sdk.StateWorking || look.State == sdk.StateBlocked
	d.Taken = d.Taken || atWork || later(look.Since, look.Received).After(c.Delivered)
	d.Prompted = d.Prompted && !look.Busy() && !look.Received.After(d.LastKey)
	switch {
	case c.noteLimit(look):
		return c.prompt(GoOn)
	case c.Paused() || !look.Ready() || look.State == sdk.StateNeedsLogin:
	case c.Dialogue.Untold:
		c.Dialogue.Untold = false
		return c.prompt(PointToReply)
	// An agent that looks idle may not have drawn the last line yet.
	case c.Unheard() > 0 && d.Taken && c.Now.Wall.Sub(d.LastKey) > 2*echo:
		c.Said.Given++
		return c.prompt(PointToNote)
	}
	return Wait
}

func (c *Change) prompt(move Move) Move {
	c.Delivery.Prompted, c.Delivery.LastKey, c.Delivery.Presses = true, c.Now.Wall, 0
	return move
}

// Unprompt takes back a sentence of which certainly nothing was typed, so that it is due again.
func (c *Change) Unprompt(move Move) {
	c.Delivery.Prompted = false
	switch move {
	case Nudge:
		c.Watch.Nudged = false
	case Retry:
		c.Watch.Retries, c.Watch.Told = max(0, c.Watch.Retries-1), false
	case GoOn:
		c.Pause.Answered = time.Time{}
	case PointToReply:
		c.Dialogue.Untold = true
	case PointToNote:
		c.Said.Given = max(0, c.Said.Given-1)
	default:
	}
}

func (c *Change) press(move Move) Move {
	if c.Now.Wall.Sub(c.Delivery.LastKey) < echo<<min(c.Delivery.Presses, 6) {
		return Wait
	}
	c.Delivery.LastKey = c.Now.Wall
	c.Delivery.Presses++
	return move
}

// Deliver starts the budget. It is recorded before the pointer is typed, so that a crash cannot type it twice.
func (c *Change) Deliver(to proc.ID) {
	c.unpause()
	c.unhold()
	c.Watch.Episode, c.Watch.Topic, c.Watch.Tried = "", "", time.Time{}
	c.Status, c.Delivered, c.Process = Running, c.Now.Wall, to
	c.Delivery = Delivery{LastKey: c.Now.Wall}
	c.Clocks.Deadline, c.Clocks.QuietSince = c.Now.Wall.Add(c.Allowance()), c.Now.Wall
	c.log(Typed, "to "+string(c.To), Data{Source: ByHost})
	if c.Route.Traits().ByHand {
		c.Clocks.QuietSince = time.Time{}
		c.announce()
		c.appeal()
	}
}

// Undeliver takes back a delivery of which certainly nothing was typed.
func (c *Change) Undeliver(why string) {
	if c.Status != Running || !c.Acknowledged.IsZero() {
		return
	}
	c.Status, c.Delivered, c.Process = Pending, time.Time{}, proc.ID{}
	c.Clocks.Deadline, c.Clocks.QuietSince = time.Time{}, time.Time{}
	c.Note("nothing was typed, and the job is back in the queue: " + why)
}
