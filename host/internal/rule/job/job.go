// Package job owns the rules of a job's life: its statuses, its events, its
// clocks, its delivery and its one ending. It does no I/O: package dispatch carries them out.
package job

import (
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
)

// ID is eight hex digits.
type ID string

// ParseID accepts an id in any letter case.
func ParseID(s string) (ID, error) {
	id := strings.ToLower(strings.TrimSpace(s))
	if len(id) != 8 || strings.Trim(id, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%q is not a job id, which is 8 hex digits: see `mam job list`", s)
	}
	return ID(id), nil
}

// Status is where a job stands.
type Status string

// A job is pending until it is delivered, and running until it ends.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Completed Status = "completed"
	Error     Status = "error"
	Cancelled Status = "cancelled"
)

// With returns the status and then the label, if there is one.
func (s Status) With(label Label) string { return strings.TrimSpace(string(s) + " " + string(label)) }

// Job is one task for one session. It is comparable, so that a rule that changed nothing costs no write.
type Job struct {
	ID        ID           `json:"id"`
	Workspace string       `json:"workspace"`
	Session   session.ID   `json:"session,omitempty"`
	To        session.Name `json:"to"`
	Route     Route        `json:"route,omitempty"`
	Agent     string       `json:"agent"`
	// Folder holds the job's mailbox.
	Folder string `json:"folder"`
	// Title is the beginning of the prompt.
	Title string `json:"title"`
	Terms Terms  `json:"terms"`
	// Parent is the job whose agent submitted this one.
	Parent ID `json:"parent,omitempty"`
	// Owner is what this job is a step of.
	Owner Owner `json:"owner,omitzero"`
	// OfTask is set for a step of a backlog's task, whose run looks after it.
	OfTask bool `json:"of_task,omitempty"`
	// Unattended is set when nobody is expected to answer a question.
	Unattended bool `json:"unattended,omitempty"`
	// Imported is set for history from the scripts. It has no mailbox: what lies at that path is theirs.
	Imported bool `json:"imported,omitempty"`

	Ending
	Created   time.Time `json:"created"`
	Delivered time.Time `json:"delivered,omitzero"`
	// Acknowledged is when the agent first reported. It overrides whatever the screen suggests.
	Acknowledged time.Time `json:"acknowledged,omitzero"`
	Ended        time.Time `json:"ended,omitzero"`

	// Process is the agent to which the job was delivered.
	Process   proc.ID     `json:"process,omitzero"`
	Clocks    Clocks      `json:"clocks"`
	Delivery  Delivery    `json:"delivery,omitzero"`
	Watch     stall.Watch `json:"watch,omitzero"`
	Trouble   Trouble     `json:"trouble,omitzero"`
	Denials   Denials     `json:"denials,omitzero"`
	Extension Extension   `json:"extension,omitzero"`
	Pause     Pause       `json:"pause,omitzero"`
	Hold      Hold        `json:"hold,omitzero"`
	Dialogue  Dialogue    `json:"dialogue,omitzero"`
	Said      Said        `json:"said,omitzero"`
	Finish    Finish      `json:"finish,omitzero"`
	Remote    Remote      `json:"remote,omitzero"`
	// Command runs a worker's command.
	Command proc.ID `json:"command,omitzero"`
	// Tokens is counted just after the ending.
	Tokens session.Tokens `json:"tokens,omitzero"`
	// Heard is how many of the mailbox's event files have been read.
	Heard int `json:"heard,omitempty"`
	// Logged is the seq of the last event in the log.
	Logged int `json:"logged"`
	// MailboxFault is why the mailbox cannot be read, while it cannot.
	MailboxFault string `json:"mailbox_fault,omitempty"`
}

// Open reports whether the job has yet to end.
func (j Job) Open() bool { return j.Status == Pending || j.Status == Running }

// Active reports whether the job still holds its place in its session's queue.
func (j Job) Active() bool { return j.Open() || j.Delivery.Interrupt || j.Remote.Owed }

// Change is a job being changed, with the events that the change adds to its log.
type Change struct {
	Job
	Now    proc.Instant
	Events []Event
	// Notices are those of the events that should also reach the person.
	Notices []Event
	// Appeal is the one, if any, that tells of what the job now needs of the person.
	Appeal Event
	// Urgent is the one of the notices, if any, that is sent even for a task's step.
	Urgent Event
}

// Register makes the job pending.
func (c *Change) Register() {
	c.Status, c.Created, c.Clocks = Pending, c.Now.Wall, Clocks{Mark: c.Now}
	c.log(Registered, "for "+string(c.To), Data{Source: ByHost})
}

// Note logs something that the host has to say about the job.
func (c *Change) Note(detail string) { c.log(Progress, detail, Data{Source: ByHost}) }

// Notify is like Note, and also tells the person.
func (c *Change) Notify(detail string) {
	c.Note(detail)
	c.announce()
}

func (c *Change) announce() { c.Notices = append(c.Notices, c.Events[len(c.Events)-1]) }

func (c *Change) appeal() { c.Appeal = c.Events[len(c.Events)-1] }

func (c *Change) log(kind Kind, detail string, data Data) {
	c.Logged++
	c.Events = append(c.Events, Event{
		SchemaVersion: SchemaVersion, Seq: c.Logged, JobID: c.ID,
		Kind: kind, Timestamp: c.Now.Wall, Detail: detail, Data: data,
	})
}
