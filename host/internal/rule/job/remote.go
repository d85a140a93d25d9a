package job

import (
	"fmt"
	"time"
)

// Remote is what the origin knows of a job that another machine does.
type Remote struct {
	// Broker is the key of its settings in the registry.
	Broker string `json:"broker"`
	// Worker identifies the registry of the worker that answered first. Only that one is sent the job, so it runs once.
	Worker string `json:"worker,omitempty"`
	// Heard is the seq of the worker's last event. It is not zero once the worker has recorded the job.
	Heard int `json:"heard,omitempty"`
	// Stamp is the worker's time on its latest message, and Contact when that arrived.
	Stamp   int64     `json:"stamp,omitempty"`
	Contact time.Time `json:"contact,omitzero"`
	// Crossing is how long a large result may take to arrive, once the worker has said that it has one.
	Crossing time.Duration `json:"crossing,omitempty"`
	// Outage says why the broker cannot be reached, while it cannot.
	Outage      string    `json:"outage,omitempty"`
	OutageSince time.Time `json:"outage_since,omitzero"`
	// Extended is the time that people have added here. The worker has applied Applied of it, and Replied replies.
	Extended time.Duration `json:"extended,omitempty"`
	Applied  time.Duration `json:"applied,omitempty"`
	Replied  int           `json:"replied,omitempty"`
	// Noted is how many notes from the origin the worker has taken. Both their jobs count that.
	Noted int `json:"noted,omitempty"`
	// Waiting is set while the worker's job waits for a person.
	Waiting bool `json:"waiting,omitempty"`
	// Over is set once the worker's job has ended. Owed is set while it has yet to learn that this one has.
	Over bool `json:"over,omitempty"`
	Owed bool `json:"owed,omitempty"`

	// The rest is for a step of a backlog.
	Lease        Lease     `json:"lease,omitzero"`
	Afar         Afar      `json:"afar,omitzero"`
	TroubleSince time.Time `json:"trouble_since,omitzero"`
	Answer       FarAnswer `json:"answer,omitzero"`
}

// Progression is the state of the worker's job, which comes with each of its messages.
type Progression struct {
	Worker string
	Stamp  int64
	// Left is the time until its present deadline, and Allowance its budget with all extensions.
	Left, Allowance time.Duration
	Applied         time.Duration
	Replied         int
	Waiting         bool
	// Crossing is how long a large result may take to arrive, if the message tells of one.
	Crossing time.Duration
}

// remoteSlack lets the worker's own ending arrive before the origin's clock makes one.
const remoteSlack = 5 * time.Second

// Contact takes in a sign of life from the worker.
func (c *Change) Contact(p Progression) {
	r := &c.Remote
	r.Worker, r.Stamp, r.Applied, r.Replied, r.Waiting = p.Worker, p.Stamp, p.Applied, p.Replied, p.Waiting
	// Once a result is on its way, nothing else breaks the silence, since that result may never get through.
	if r.Crossing == 0 {
		r.Contact, r.Crossing = c.Now.Wall, p.Crossing
	}
	if c.Stage() == Working && p.Allowance > 0 {
		unapplied := r.Extended - r.Applied
		c.Clocks.Deadline, c.Extension.Total = c.Now.Wall.Add(p.Left+unapplied), p.Allowance+unapplied-c.Terms.Budget
	}
}

// Relay takes in the worker's next event.
func (c *Change) Relay(e Event, openChildren int) {
	c.Remote.Heard = e.Seq
	switch {
	case e.Kind.Ends() && !e.Data.Refused:
		c.Remote.Over, c.Remote.Owed = true, false
		if !c.Open() && e.Kind != CalledOff {
			c.log(e.Kind, e.Detail, Data{Source: ByAgent, Label: e.Data.Label, Refused: true})
		}
		c.Conclude(e.AsEnding(), openChildren)
	case e.Kind == Typed && c.Stage() == Queued:
		c.Status, c.Delivered, c.Clocks.Deadline = Running, c.Now.Wall, c.Now.Wall.Add(c.Allowance())
		c.log(Typed, "to "+string(c.To), Data{Source: ByHost})
	case e.Data.Source == ByAgent:
		c.Hear(e)
	case e.Kind == Progress || e.Kind == PermissionRequired:
		c.Note("on the worker: " + e.Detail)
	}
}

// Link records that the broker cannot be reached, or with no outage that it can again.
func (c *Change) Link(outage string) {
	r := &c.Remote
	switch {
	case (outage == "") == (r.Outage == ""):
		return
	case outage == "":
		r.Outage, r.Contact = "", c.Now.Wall
		if c.Open() {
			c.Note("the broker is back")
		}
	default:
		r.Outage, r.OutageSince = outage, c.Now.Wall
		if c.Open() {
			c.Notify("outage: " + outage)
		}
	}
}

// Forgive stops owing the worker word of the ending, once its own clocks must have ended its job. One that comes back
// with a step names that in its offer, and is told then.
func (c *Change) Forgive() {
	owedFor := c.Terms.Queue + c.Allowance()
	if c.Remote.Lease.Held() {
		owedFor = c.Terms.Idle
	}
	if c.Remote.Owed && c.Now.Wall.Sub(c.Ended) > owedFor {
		c.Remote.Owed = false
	}
}

// tickRemote applies the origin's clocks, which matter only when the worker's cannot be heard.
func (c *Change) tickRemote(f Facts) (Ending, bool) {
	r, now := c.Remote, c.Now.Wall
	outage := ""
	if r.Outage != "" {
		outage = fmt.Sprintf(", and the broker has been out since %s: %s", r.OutageSince.Format(time.RFC3339), r.Outage)
	}
	silence := min(now.Sub(later(r.Contact, c.Created)), f.Watched)
	waited, patience := min(now.Sub(c.Created), f.Watched), max(c.Terms.Queue, c.Allowance())
	slack := remoteSlack + r.Crossing
	switch {
	case f.Watched < slack:
		// An ending may be waiting on the worker, and a new supervisor has yet to ask.
	case c.Stage() == Working && now.Sub(c.Clocks.Deadline) >= slack,
		c.Stage() == Queued && outage != "" && now.Sub(r.OutageSince) >= c.Allowance():
		return Because(WallClockTimeout, fmt.Sprintf("the budget of %s is spent%s", c.Allowance(), outage)), true
	case r.Heard == 0 && r.Worker != "" && !r.OutageSince.IsZero() && waited >= patience:
		// Each outage starts the other clocks again, so they would never end a job whose own dispatch causes one.
		const detail = "%s was not handed the job within %s, as the link to the broker kept breaking: " +
			"check the broker's limit on a message's size"
		return Because(WallClockTimeout, fmt.Sprintf(detail, c.To, patience)), true
	case outage != "":
	case r.Heard == 0 && silence >= c.Terms.Queue:
		const detail = "%s did not take the job within %s: is `mam worker` running there, with the same key?"
		return Because(TargetNotFound, fmt.Sprintf(detail, c.To, c.Terms.Queue)), true
	case r.Crossing > 0:
		if wait := c.Terms.Idle + r.Crossing; silence >= wait {
			const detail = "%s ended the job, but its result did not arrive within %s: " +
				"check that `mam worker` still runs, and the broker's limit on a message's size"
			return Because(DeadlineTimeout, fmt.Sprintf(detail, c.To, wait.Round(time.Second))), true
		}
	case r.Heard > 0 && silence >= c.Terms.Idle:
		const detail = "no sign of %s for %s, although the broker is up"
		return Because(DeadlineTimeout, fmt.Sprintf(detail, c.To, c.Terms.Idle)), true
	}
	return Ending{}, false
}
