package job

// Label names an ending that the agent did not report itself.
type Label string

// The labels.
const (
	WallClockTimeout Label = "wall_clock_timeout"
	DeadlineTimeout  Label = "deadline_timeout"
	UsageLimited     Label = "usage_limited"
	AgentBlocked     Label = "agent_blocked"
	AgentExited      Label = "agent_exited"
	ValidationFailed Label = "validation_failed"
	SessionBusy      Label = "session_busy"
	TargetNotFound   Label = "target_not_found"
)

var labelStatus = map[Label]Status{
	WallClockTimeout: Error, DeadlineTimeout: Error, UsageLimited: Error,
	AgentBlocked: Error, AgentExited: Error, ValidationFailed: Error,
	SessionBusy: Cancelled, TargetNotFound: Cancelled,
}

// Ending is how a job ended. Until it does, only Status is set.
type Ending struct {
	Status Status `json:"status"`
	Label  Label  `json:"label,omitempty"`
	Detail string `json:"detail,omitempty"`
	By     Source `json:"by,omitempty"`
}

// Because returns the host's ending for a label.
func Because(label Label, detail string) Ending {
	return Ending{Status: labelStatus[label], Label: label, Detail: detail, By: ByHost}
}

// Cancellation returns the ending of a job that someone called off.
func Cancellation(detail string) Ending {
	return Ending{Status: Cancelled, Detail: detail, By: ByCancel}
}

// ParentCancelled returns the ending of a job that is cancelled with its parent.
func ParentCancelled(parent ID) Ending {
	return Cancellation("its parent " + string(parent) + " was cancelled")
}

// OutOfTime reports whether a clock ended the job.
func (e Ending) OutOfTime() bool {
	return e.Label == WallClockTimeout || e.Label == DeadlineTimeout || e.Label == UsageLimited
}

// End ends the job, unless it has ended: the first ending wins.
func (c *Change) End(e Ending) {
	if !c.Open() {
		return
	}
	c.Delivery.Interrupt = c.Stage() == Working && c.Route.Traits().Keyboard && e.By == ByCancel
	c.Remote.Owed = c.Remote.Worker != "" && !c.Remote.Over
	// The wait that repeated Enters have built up could outlast the patience for an interrupt.
	c.Delivery.Presses = 0
	c.Ending, c.Ended = e, c.Now.Wall
	c.tellUnheard()
	c.log(Kind(e.Status), e.Detail, Data{Source: e.By, Label: e.Label})
	c.announce()
}

// Hear logs an event from the mailbox. An ending that arrives this way has lost
// the race for the ending file, and is kept as refused.
func (c *Change) Hear(e Event) {
	c.log(e.Kind, e.Detail, Data{Source: ByAgent, Refused: e.Kind.Ends(), File: e.Data.File})
	heard := c.Events[len(c.Events)-1]
	if c.Stage() != Working {
		return
	}
	if c.Acknowledged.IsZero() {
		c.Acknowledged = c.Now.Wall
	}
	c.Receipt(e)
	c.Delivery.Taken, c.Watch.Retries = true, 0
	c.unpause()
	if request, asks := e.AsksForTime(); asks {
		// A worker decides for its own agents.
		if !c.Route.Traits().Relayed {
			c.considerExtension(request)
		}
	} else {
		c.Extension.Earned = c.Extension.Count > 0
		c.Dialogue.Asking, c.Dialogue.Question = false, ""
	}
	if e.Kind == Question {
		c.Dialogue.Asking, c.Dialogue.Question = true, e.Detail
		c.Notices, c.Appeal = append(c.Notices, heard), heard
	}
	if !c.Clocks.QuietSince.IsZero() {
		c.Clocks.QuietSince = c.Now.Wall
	}
}
