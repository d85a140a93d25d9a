package view

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/loop"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/text"
)

// Entry is one line of a workspace's story.
type Entry struct {
	Time    time.Time    `json:"time"`
	Session session.Name `json:"session,omitempty"`
	JobID   job.ID       `json:"job_id,omitempty"`
	LoopID  loop.ID      `json:"loop_id,omitempty"`
	What    string       `json:"what"`
	// Next is the command for something that went wrong, or is stuck.
	Next string `json:"next,omitempty"`
}

// Timeline returns what has happened in a workspace since a time, oldest first.
func Timeline(ctx context.Context, r *registry.Registry, workspace string, since time.Time) ([]Entry, error) {
	entries, err := sessionEntries(ctx, r, workspace)
	if err != nil {
		return nil, err
	}
	loops, err := r.Loops(ctx, workspace)
	if err != nil {
		return nil, err
	}
	milestones, err := r.LoopMilestones(ctx, workspace)
	if err != nil {
		return nil, err
	}
	entries = append(entries, loopEntries(loops, milestones)...)
	jobs, err := r.JobsSince(ctx, workspace, since)
	if err != nil {
		return nil, err
	}
	verdicts := Verdicts(loops)
	for _, j := range jobs {
		events, err := r.Events(ctx, j.ID, 0)
		if err != nil {
			return nil, err
		}
		entries = append(entries, jobEntries(j, events, verdicts[j.ID])...)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Time.Before(since) })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

func sessionEntries(ctx context.Context, r *registry.Registry, workspace string) ([]Entry, error) {
	sessions, err := r.Sessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	entries := All(sessions, func(s session.Session) Entry {
		return Entry{Time: s.Created, Session: s.Name, What: "session created, with " + s.Spec.Agent}
	})
	milestones, err := r.SessionMilestones(ctx, workspace)
	for _, m := range milestones {
		what := strings.TrimSuffix(fmt.Sprintf("session %s: %s", m.To, text.Line(m.Reason, 200)), ": ")
		switch {
		case m.To == session.Running, m.To == session.Stopping:
			continue
		case m.To == session.Starting && m.From == session.Running:
			what = "session started again: its agent had gone"
		case m.To == session.Starting:
			what = "session started again"
		}
		entries = append(entries, Entry{Time: m.At, Session: m.Of, What: what})
	}
	return entries, err
}

func loopEntries(loops []loop.Loop, milestones []registry.Milestone[loop.ID, loop.Status]) (entries []Entry) {
	latest := map[loop.ID]int{}
	for _, m := range milestones {
		what := fmt.Sprintf("loop %s in round %d. %s", m.To, m.Round, m.Reason)
		if m.To == loop.Running {
			what = "loop resumed"
		}
		latest[m.Of] = len(entries)
		entries = append(entries, Entry{Time: m.At, LoopID: m.Of, What: text.Line(what, 200)})
	}
	for _, l := range loops {
		if i, ok := latest[l.ID]; ok && (l.Status == loop.Passed || l.Status == loop.NotPassed) {
			entries[i].Next = NextForLoop(l)
		}
		entries = append(entries, Entry{Time: l.Created, LoopID: l.ID, What: "loop started: " + l.Title})
	}
	return entries
}

// jobEntries leaves out the routine steps between a job's submission and its ending.
func jobEntries(j job.Job, events []job.Event, verdict loop.Verdict) (entries []Entry) {
	for _, e := range events {
		entry := Entry{Time: e.Timestamp, Session: j.To, JobID: j.ID, LoopID: loop.ID(j.Loop), What: Describe(e, 200)}
		switch ending := e.Kind.Ends() && !e.Data.Refused; {
		case e.Kind == job.Typed, e.Kind == job.Started, e.Kind == job.Progress && e.Data.Source == job.ByAgent,
			j.Loop != "" && strings.HasPrefix(e.Detail, j.Loop):
			continue
		case e.Kind == job.Registered:
			entry.What = "submitted: " + j.Title
		case ending && verdict != "":
			entry.What = string(verdict) + ": " + text.Line(e.Detail, 200)
		case ending && j.Status != job.Completed && j.By != job.ByCancel:
			entry.Next = "See what happened with: mam job show " + string(j.ID)
		}
		entries = append(entries, entry)
	}
	return entries
}

// Describe returns an event as one line.
func Describe(e job.Event, limit int) string {
	head := strings.TrimSpace(string(e.Kind) + " " + string(e.Data.Label))
	if e.Data.Refused {
		head = "refused second ending, " + head
	}
	detail := text.Line(e.Detail, limit)
	if e.Data.File != "" {
		detail += " (its result is " + e.Data.File + " in the mailbox)"
	}
	switch {
	case detail == "":
		return head
	case e.Kind == job.Registered || e.Kind == job.Typed:
		return head + " " + detail
	case e.Kind == job.Progress && e.Data.Source == job.ByHost:
		return detail
	}
	return head + ": " + detail
}
