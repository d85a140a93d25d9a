package job

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// SchemaVersion is the only version of events that mam reads and writes.
const SchemaVersion = 1

// Kind is what an event says.
type Kind string

// What an agent reports.
const (
	Started            Kind = "started"
	Progress           Kind = "progress"
	PermissionRequired Kind = "permission_required"
	Question           Kind = "question"
	Done               Kind = Kind(Completed)
	Failed             Kind = Kind(Error)
)

// What only the host logs.
const (
	Registered Kind = "registered"
	Typed      Kind = "delivered"
	Replied    Kind = "reply"
	Noted      Kind = "note"
	CalledOff  Kind = Kind(Cancelled)
)

// Reportable lists the kinds that `mam report` takes.
var Reportable = []Kind{Started, Progress, PermissionRequired, Question, Done, Failed}

// ParseKind accepts a reportable kind in any letter case.
func ParseKind(s string) (Kind, error) {
	kind := Kind(strings.ToLower(strings.TrimSpace(s)))
	if !slices.Contains(Reportable, kind) {
		const kinds = "started, progress, permission_required, question, completed or error"
		return "", fmt.Errorf("%q is not an event: use %s", s, kinds)
	}
	return kind, nil
}

// Ends reports whether an event of this kind is an ending.
func (k Kind) Ends() bool { return k == Done || k == Failed || k == CalledOff }

// Source is who an event or an ending came from.
type Source string

// The sources.
const (
	ByAgent  Source = "agent"
	ByHost   Source = "mam"
	ByCancel Source = "cancel"
)

// Event is one entry of a mailbox or of a job's log.
type Event struct {
	SchemaVersion int       `json:"schema_version"`
	Seq           int       `json:"seq"`
	JobID         ID        `json:"job_id"`
	Kind          Kind      `json:"event"`
	Timestamp     time.Time `json:"timestamp"`
	Detail        string    `json:"detail"`
	Data          Data      `json:"data,omitzero"`
}

// Data is the optional part of an event.
type Data struct {
	Source Source `json:"source,omitempty"`
	Label  Label  `json:"label,omitempty"`
	// Result is the text of the reporter's file. It appears in a mailbox's ending only.
	Result string `json:"result,omitempty"`
	// Refused marks an ending that came second, and File names its result in the mailbox.
	Refused bool   `json:"refused,omitempty"`
	File    string `json:"file,omitempty"`
	// Notes, in a mailbox, is how many of the person's notes the reporter has been shown in all.
	// Withheld marks the event that stands for an ending that had to wait for that.
	Notes    int  `json:"notes,omitempty"`
	Withheld bool `json:"withheld,omitempty"`
}

// The limits on what a job carries, in bytes.
const (
	MaxPrompt = 4 << 20
	MaxResult = 4 << 20
	MaxDetail = 16 << 10
)

// ParseEvent reads an event of this job from an untrusted mailbox, and cleans it.
func ParseEvent(data []byte, id ID) (Event, error) {
	var wire struct {
		Event
		// The reporter's clock is advisory, so no spelling of it may lose an event.
		Timestamp json.RawMessage `json:"timestamp"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &wire); err != nil {
		return Event{}, fmt.Errorf("it is not an event: %s", text.Line(err.Error(), 120))
	}
	e := wire.Event
	switch {
	case e.SchemaVersion != SchemaVersion:
		return Event{}, fmt.Errorf("its schema_version is %d, not %d", e.SchemaVersion, SchemaVersion)
	case e.JobID != id:
		return Event{}, fmt.Errorf("it is for job %q", text.Line(string(e.JobID), 20))
	case !slices.Contains(Reportable, e.Kind) && e.Kind != CalledOff:
		return Event{}, fmt.Errorf("%q is not an event", text.Line(string(e.Kind), 40))
	case len(e.Detail) > MaxDetail || len(e.Data.Result) > MaxResult:
		return Event{}, fmt.Errorf("its detail is over %d KiB or its result over %d MiB", MaxDetail>>10, MaxResult>>20)
	}
	e.Detail, e.Data.File = text.Clean(e.Detail), text.Line(e.Data.File, 80)
	return e, nil
}

// AsEnding reads the event in a mailbox's ending file. It is the host's when a
// host was killed between writing that file and recording the ending.
func (e Event) AsEnding() Ending {
	switch {
	case labelStatus[e.Data.Label] == Status(e.Kind):
		return Because(e.Data.Label, e.Detail)
	case e.Kind == CalledOff:
		return Cancellation(e.Detail)
	}
	return Ending{Status: Status(e.Kind), Detail: e.Detail, By: ByAgent}
}
