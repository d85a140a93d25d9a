package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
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
	// Denial is set when that is what the line tells of.
	Denial *Denial `json:"denial,omitempty"`
}

// Timeline returns what has happened in a workspace since a time, oldest first.
func Timeline(ctx context.Context, r *registry.Registry, workspace string, since time.Time) ([]Entry, error) {
	sessions, err := r.Sessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	changes, err := r.SessionMilestones(ctx, workspace)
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
	owned, err := r.OwnedEvents(ctx, workspace)
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(
		sessionEntries(sessions, changes), loopEntries(loops, milestones, sessions), ownedEntries(owned))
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
		for i, e := range events {
			if e.Data.Source == job.ByHost {
				events[i].Detail = UpToDate(e.Detail, sessions)
			}
		}
		entries = append(entries, jobEntries(j, events, verdicts[j.ID])...)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Time.Before(since) })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

func sessionEntries(sessions []session.Session, changes []registry.Milestone[session.Name, session.Status]) []Entry {
	entries := All(sessions, func(s session.Session) Entry {
		return Entry{Time: s.Created, Session: s.Name, What: "session created, with " + s.Spec.Agent}
	})
	for _, m := range changes {
		what := because("session "+string(m.To), cmp.Or(driftWords[session.Drift(m.Reason)], m.Reason))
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
	return entries
}

// driftWords spell out the drifts that are recorded as the reason for a session's end.
var driftWords = map[session.Drift]string{
	session.PaneGone:       "its pane had gone",
	session.AnotherProcess: "its pane ran another program",
	session.AgentExited:    "its agent ended without being asked to",
}

func because(what, reason string) string {
	return strings.TrimSuffix(what+": "+text.Line(reason, 300), ": ")
}

func loopWords(m registry.Milestone[loop.ID, loop.Status]) string {
	switch {
	case m.To == loop.Running:
		return "loop resumed"
	case m.To == loop.NotPassed:
		// The reason begins by saying the same.
		_, rest, _ := strings.Cut(m.Reason, "did not pass")
		return because(fmt.Sprintf("loop did not pass in round %d, the last", m.Round), strings.TrimLeft(rest, ":; "))
	case m.Round == 0:
		return because(fmt.Sprintf("loop %s before its first round", m.To), m.Reason)
	}
	return because(fmt.Sprintf("loop %s in round %d", m.To, m.Round), m.Reason)
}

func loopEntries(
	loops []loop.Loop, milestones []registry.Milestone[loop.ID, loop.Status], sessions []session.Session,
) (entries []Entry) {
	latest := map[loop.ID]int{}
	for _, m := range milestones {
		m.Reason = UpToDate(m.Reason, sessions)
		latest[m.Of] = len(entries)
		entries = append(entries, Entry{Time: m.At, LoopID: m.Of, What: loopWords(m)})
	}
	for _, l := range loops {
		if i, ok := latest[l.ID]; ok && (l.Status == loop.Passed || l.Status == loop.NotPassed) {
			entries[i].Next = NextForLoop(l)
		}
		entries = append(entries, Entry{Time: l.Created, LoopID: l.ID, What: "loop started: " + l.Title})
	}
	return entries
}

func ownedEntries(events []job.OwnedEvent) (entries []Entry) {
	for _, e := range events {
		if !repeatsMilestone(e.Owner, e.Event) {
			entries = append(entries, Entry{
				Time: e.Timestamp, Session: e.Owner.Session(), LoopID: loop.Of(e.Owner), What: Describe(e.Event, 200),
			})
		}
	}
	return entries
}

// repeatsMilestone reports whether an event only tells the person of its loop's new status.
func repeatsMilestone(owner job.Owner, e job.Event) bool {
	return loop.Of(owner) != "" && strings.HasPrefix(e.Detail, owner.ID)
}

// jobEntries leaves out the routine steps between a job's submission and its ending.
func jobEntries(j job.Job, events []job.Event, verdict loop.Verdict) (entries []Entry) {
	for _, e := range events {
		entry := Entry{Time: e.Timestamp, Session: j.To, JobID: j.ID, LoopID: loop.Of(j.Owner), What: Describe(e, 200)}
		entry.Denial = DenialIn(e)
		switch ending := e.Kind.Ends() && !e.Data.Refused; {
		case e.Kind == job.Typed, e.Kind == job.Started, e.Kind == job.Progress && e.Data.Source == job.ByAgent,
			repeatsMilestone(j.Owner, e):
			continue
		case e.Kind == job.Registered:
			entry.What = "submitted: " + j.Title
		case entry.Denial != nil:
			entry.What = e.Detail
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
