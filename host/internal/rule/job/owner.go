package job

import (
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// OwnerKind is a kind of thing that has jobs and events.
type OwnerKind string

// The kinds of owner.
const (
	OfLoop    OwnerKind = "loop"
	OfSession OwnerKind = "session"
	OfTask    OwnerKind = "task"
)

// Owner is what a job or an event belongs to, within a workspace. A job that was submitted by itself has none.
type Owner struct {
	Kind OwnerKind `json:"kind"`
	// ID is a loop's or a task's id, or a session's name.
	ID string `json:"id"`
}

// IsZero reports whether there is no owner.
func (o Owner) IsZero() bool { return o == Owner{} }

// Session returns the owner if it is a session, and otherwise nothing.
func (o Owner) Session() session.Name {
	if o.Kind != OfSession {
		return ""
	}
	return session.Name(o.ID)
}

// OwnedEvent is an event that belongs to no job. Its Seq counts those of its owner.
type OwnedEvent struct {
	Event
	Owner Owner `json:"owner"`
}

// Notice is an event on its way to the person, with all that it takes to tell them.
type Notice struct {
	Event     Event        `json:"event"`
	Workspace string       `json:"workspace"`
	Session   session.Name `json:"session"`
	Title     string       `json:"title"`
	// Ending is how the event's job stands, if it has one.
	Ending Ending `json:"ending"`
	// Command is the user's notify command, if any, and Origin the caller on whose behalf it runs.
	Command string      `json:"command,omitempty"`
	Origin  proc.Origin `json:"origin,omitzero"`
}

// Notice returns the notice of one of the job's events.
func (j Job) Notice(e Event) Notice {
	n := j.Terms.Notice(e, j.Workspace, j.Title)
	n.Session, n.Ending = j.To, j.Ending
	return n
}

// Notice returns the notice of an event of some work that goes on these terms.
func (t Terms) Notice(e Event, workspace, title string) Notice {
	return Notice{Event: e, Workspace: workspace, Title: title, Command: t.Notify, Origin: t.Origin}
}

// Aside returns an event that is told to the person, and is in no log.
func Aside(kind Kind, detail string, at time.Time) Event {
	return Event{
		SchemaVersion: SchemaVersion, Seq: 1, Kind: kind, Timestamp: at, Detail: detail, Data: Data{Source: ByHost},
	}
}
