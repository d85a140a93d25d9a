package task

import (
	"fmt"
	"path/filepath"
	"time"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
)

// MarkKind is what has happened, at a moment of a run that is worth finding again.
type MarkKind string

// The kinds of mark.
const (
	MarkBegan  MarkKind = "began"
	MarkEnded  MarkKind = "ended"
	MarkGreen  MarkKind = "green"
	MarkRed    MarkKind = "red"
	MarkLimit  MarkKind = "limit"
	MarkOutage MarkKind = "outage"
	MarkCrash  MarkKind = "crash"
	MarkMerge  MarkKind = "merge"
	MarkRevert MarkKind = "revert"
	MarkFail   MarkKind = "failure"
)

// GatePassed is the detail of the event with which nearly every step ends.
const GatePassed = "the gate has passed"

// Mark places an event of a task, or of the run, on the run's timeline.
type Mark struct {
	Kind MarkKind `json:"kind"`
	// Checkout is the name of the one in which it happened, if any.
	Checkout string `json:"checkout,omitempty"`
	// Agent is the one that a mishap has befallen.
	Agent string `json:"agent,omitempty"`
	// Since is set if the event is the end of something that took time, and Until if it is the beginning.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Marked is an event with its mark.
type Marked struct {
	job.OwnedEvent
	Mark Mark `json:"mark,omitzero"`
}

// PlaceOf names where a step's job is done: a checkout, or a slot of a worker.
func PlaceOf(j job.Job) string {
	if lease := j.Remote.Lease; lease.Held() {
		return fmt.Sprintf("%s #%d", j.To, lease.Slot)
	}
	return filepath.Base(j.Folder)
}

// Mark returns that of the mishap of a job.
func (m Mishap) Mark(j job.Job) Mark {
	mark := Mark{Kind: MarkOutage, Checkout: PlaceOf(j), Agent: j.Agent}
	switch m.Outage.Cause {
	case "":
		mark.Kind = MarkCrash
	case account.Limit:
		mark.Kind, mark.Until = MarkLimit, m.Outage.Until
	default:
	}
	return mark
}
