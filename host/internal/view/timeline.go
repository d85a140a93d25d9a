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
	sessions, err := r.Sessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, s := range sessions {
		entries = append(entries, Entry{Time: s.Created, Session: s.Name, What: "session created, with " + s.Spec.Agent})
		if s.AtRest() || s.Resumed {
			entries = append(entries, Entry{Time: s.Changed, Session: s.Name, What: strings.TrimSuffix(fmt.Sprintf("session %s: %s", s.Status, s.Reason), ": ")})
		}
	}
	loops, err := r.Loops(ctx, workspace)
	if err != nil {
		return nil, err
	}
	for _, l := range loops {
		entries = append(entries, loopEntries(l)...)
	}
	jobs, err := r.JobsSince(ctx, workspace, since)
	if err != nil {
		return nil, err
	}
	verdicts := map[job.ID]loop.Verdict{}
	for _, l := range loops {
		for _, s := range l.Steps {
			verdicts[s.Job] = s.Reading.Verdict
		}
	}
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

func loopEntries(l loop.Loop) []Entry {
	entries := []Entry{{Time: l.Created, LoopID: l.ID, What: "loop started: " + l.Title}}
	if l.Status == loop.Running {
		return entries
	}
	last := Entry{Time: l.Changed, LoopID: l.ID, What: text.Line(fmt.Sprintf("loop %s in round %d. %s", l.Status, l.Round(), l.Reason), 200)}
	if l.Status == loop.Passed || l.Status == loop.NotPassed {
		last.Next = NextForLoop(l)
	}
	return append(entries, last)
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
