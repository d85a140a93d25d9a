// Package view is what the front ends show of sessions, jobs and loops, as JSON and in words.
// Programs depend on the JSON: a key may be added, and never changed or removed.
package view

import (
	"cmp"
	"context"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
)

// Job is a job in a listing.
type Job struct {
	JobID           job.ID         `json:"job_id"`
	Status          job.Status     `json:"status"`
	Label           job.Label      `json:"label"`
	Detail          string         `json:"detail"`
	Session         session.Name   `json:"session"`
	Agent           string         `json:"agent"`
	Workspace       string         `json:"workspace"`
	Title           string         `json:"title"`
	TimeoutSec      float64        `json:"timeout_sec"`
	IdleTimeoutSec  float64        `json:"idle_timeout_sec"`
	QueueTimeoutSec float64        `json:"queue_timeout_sec"`
	Mailbox         string         `json:"mailbox,omitempty"`
	CreatedAt       time.Time      `json:"created_at,omitzero"`
	DeliveredAt     time.Time      `json:"delivered_at,omitzero"`
	StartedAt       time.Time      `json:"started_at,omitzero"`
	Deadline        time.Time      `json:"deadline,omitzero"`
	EndedAt         time.Time      `json:"ended_at,omitzero"`
	EndedBy         job.Source     `json:"ended_by,omitempty"`
	ParentID        job.ID         `json:"parent_id,omitempty"`
	LoopID          loop.ID        `json:"loop_id,omitempty"`
	Tokens          session.Tokens `json:"tokens,omitzero"`
	ExtendedSec     float64        `json:"extended_sec,omitempty"`
	Validate        string         `json:"validate,omitempty"`
	// ReportedAt is set when the job went on after its agent's report, for its children or its validation.
	ReportedAt time.Time `json:"reported_at,omitzero"`
	// Question is set while the agent waits for a reply, and LimitedUntil from a usage limit.
	Question     string    `json:"question,omitempty"`
	Paused       bool      `json:"paused,omitempty"`
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	// Dialog is what the agent's screen asks of a person, while the job is open.
	Dialog string `json:"dialog,omitempty"`
	// Stalled is what else a person has to clear away in the agent's pane, once the job's log has told of it.
	Stalled string `json:"stalled,omitempty"`
	// Held is set while the job's clocks stand still for a person.
	Held bool `json:"held,omitempty"`
	// WaitingFor is what keeps a pending job from being delivered.
	WaitingFor job.Hindrance `json:"waiting_for,omitempty"`
}

// OfJob returns a job's view.
func OfJob(j job.Job) Job {
	v := Job{
		JobID: j.ID, Status: j.Status, Label: j.Label, Detail: j.Detail,
		Session: j.To, Agent: j.Agent, Workspace: j.Workspace, Title: j.Title,
		TimeoutSec: j.Terms.Budget.Seconds(), IdleTimeoutSec: j.Terms.Idle.Seconds(),
		QueueTimeoutSec: j.Terms.Queue.Seconds(),
		CreatedAt:       j.Created, DeliveredAt: j.Delivered, StartedAt: j.Acknowledged, Deadline: j.Clocks.Deadline,
		EndedAt: j.Ended, EndedBy: j.By, ParentID: j.Parent, Tokens: j.Tokens, LoopID: loop.Of(j.Owner),
		ExtendedSec: j.Extension.Total.Seconds(),
		Validate:    j.Terms.Validate.Command, ReportedAt: j.Finish.Reported, Paused: j.Open() && j.Paused(),
		LimitedUntil: j.Pause.Until.UTC(), Held: j.Held(), Stalled: j.Stalled(),
	}
	if j.Asking() {
		v.Question = j.Dialogue.Question
	}
	if j.Watched() && j.Watch.Episode == stall.Blocked {
		v.Dialog = cmp.Or(j.Watch.Topic, "a dialog is open")
	}
	if far := j.Remote.Afar.Need; j.Open() && far.ID != 0 {
		v.Dialog = far.Detail
	}
	if j.ID != "" && j.HasMailbox() {
		v.Mailbox = j.Mailbox()
	}
	if j.Status == job.Pending {
		v.WaitingFor = j.Delivery.Hindrance
	}
	return v
}

// Outcome is a job with its result.
type Outcome struct {
	Job
	Result string `json:"result"`
	// Validation is the end of what the job's check printed.
	Validation string `json:"validation,omitempty"`
}

// OutcomeOf reads a job's result.
func OutcomeOf(ctx context.Context, r *registry.Registry, j job.Job) (Outcome, error) {
	result, err := r.Text(ctx, j.ID, registry.Result)
	var validation []byte
	if err == nil && j.Finish.Attempts > 0 {
		validation, err = r.Text(ctx, j.ID, registry.Validation)
	}
	return Outcome{OfJob(j), string(result), string(validation)}, err
}

// Dossier is all that is kept of a job but its log.
type Dossier struct {
	Outcome
	Prompt    string `json:"prompt"`
	Screen    string `json:"screen,omitempty"`
	LastReply string `json:"last_reply,omitempty"`
	// Denials are what the agent's own policy or sandbox refused during the job.
	Denials []Denial `json:"denials,omitempty"`
	// Notes are what the person has said to the job, of which the agent has not been given the last NotesUnheard.
	Notes        []string `json:"notes,omitempty"`
	NotesUnheard int      `json:"notes_unheard,omitempty"`
}

// Denial is something that an agent tried, and was not allowed.
type Denial struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// DenialIn returns the denial that an event tells of, or nil.
func DenialIn(e job.Event) *Denial {
	if what, reason, ok := e.Denial(); ok {
		return &Denial{what, reason}
	}
	return nil
}

// DossierOf reads a job's texts and denials.
func DossierOf(ctx context.Context, r *registry.Registry, j job.Job) (Dossier, error) {
	d := Dossier{Outcome: Outcome{Job: OfJob(j)}, NotesUnheard: j.Unheard()}
	for kind, field := range map[registry.Text]*string{
		registry.Result: &d.Result, registry.Validation: &d.Validation,
		registry.Prompt: &d.Prompt, registry.Screen: &d.Screen, registry.LastReply: &d.LastReply,
	} {
		body, err := r.Text(ctx, j.ID, kind)
		if err != nil {
			return Dossier{}, err
		}
		*field = string(body)
	}
	events, err := r.Events(ctx, j.ID, 0)
	for _, e := range events {
		if denial := DenialIn(e); denial != nil {
			d.Denials = append(d.Denials, *denial)
		}
		if e.Kind == job.Noted {
			d.Notes = append(d.Notes, e.Detail)
		}
	}
	return d, err
}

// All returns the view of each item. It is never nil, so that an empty listing is an array.
func All[T, V any](items []T, of func(T) V) []V {
	views := make([]V, len(items))
	for i, item := range items {
		views[i] = of(item)
	}
	return views
}
