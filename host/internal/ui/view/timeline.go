package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Entry is one line of a workspace's story.
type Entry struct {
	Time    time.Time    `json:"time"`
	Session session.Name `json:"session,omitempty"`
	JobID   job.ID       `json:"job_id,omitempty"`
	LoopID  loop.ID      `json:"loop_id,omitempty"`
	TaskID  task.ID      `json:"task_id,omitempty"`
	What    string       `json:"what"`
	// Next is the command for something that went wrong, or is stuck.
	Next string `json:"next,omitempty"`
	// Denial is set when that is what the line tells of.
	Denial *Denial `json:"denial,omitempty"`
}

// Timeline returns what has happened in a workspace since a time, oldest first. If a task is named, it is only that
// task's story, with the routine steps that a whole backlog's leaves out.
func Timeline(
	ctx context.Context, r *registry.Registry, workspace string, since time.Time, only task.ID,
) ([]Entry, error) {
	sessions, sessionsErr := r.Sessions(ctx, workspace)
	changes, changesErr := r.SessionMilestones(ctx, workspace)
	loops, loopsErr := r.Loops(ctx, workspace)
	milestones, milestonesErr := r.LoopMilestones(ctx, workspace)
	owned, ownedErr := r.OwnedEvents(ctx, workspace)
	board, boardErr := r.Board(ctx, workspace)
	jobs, jobsErr := r.JobsSince(ctx, workspace, since)
	ofTasks, ofTasksErr := r.TaskLoopsOf(ctx, jobs)
	err := cmp.Or(sessionsErr, changesErr, loopsErr, milestonesErr, ownedErr, boardErr, jobsErr, ofTasksErr)
	if err == nil && only != 0 {
		_, err = board.Get(only)
	}
	if err != nil {
		return nil, err
	}
	routine := only != 0
	entries := slices.Concat(taskEntries(board, only), sessionEntries(sessions, changes, routine),
		loopEntries(loops, milestones, sessions), ownedEntries(owned, routine))
	verdicts := Verdicts(slices.AppendSeq(loops, maps.Values(ofTasks)))
	for _, j := range jobs {
		of := TaskOf(ofTasks[loop.Of(j.Owner)])
		if only != 0 && of != only {
			continue
		}
		events, err := r.Events(ctx, j.ID, 0)
		if err != nil {
			return nil, err
		}
		for i, e := range events {
			if e.Data.Source == job.ByHost {
				events[i].Detail = UpToDate(e.Detail, sessions)
			}
		}
		if of != 0 && !routine {
			events = slices.DeleteFunc(events, func(e job.Event) bool { return e.Kind == job.Registered })
		}
		entries = append(entries, jobEntries(j, of, events, verdicts[j.ID])...)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Time.Before(since) || !e.About(only) })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

// About reports whether the entry belongs in a task's story. For no task, any does.
func (e Entry) About(id task.ID) bool { return id == 0 || e.TaskID == id }

// sessionEntries leaves out the start and the planned end of a backlog's sessions, unless routine is set.
func sessionEntries(
	sessions []session.Session, changes []registry.Milestone[session.Name, session.Status], routine bool,
) (entries []Entry) {
	tasks := map[session.Name]task.ID{}
	for _, s := range sessions {
		tasks[s.Name] = TaskOfSession(s)
		if routine || !s.OfBacklog() {
			what := "session created, with " + s.Spec.Agent
			entries = append(entries, Entry{Time: s.Created, Session: s.Name, TaskID: tasks[s.Name], What: what})
		}
	}
	for _, m := range changes {
		what := because("session "+string(m.To), cmp.Or(driftWords[session.Drift(m.Reason)], m.Reason))
		switch {
		case m.To == session.Running, m.To == session.Stopping, m.Reason == session.CheckoutReturned && !routine:
			continue
		case m.To == session.Starting && m.From == session.Running:
			what = "session started again: its agent had gone"
		case m.To == session.Starting:
			what = "session started again"
		}
		entries = append(entries, Entry{Time: m.At, Session: m.Of, TaskID: tasks[m.Of], What: what})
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

func ownedEntries(events []job.OwnedEvent, routine bool) (entries []Entry) {
	for _, e := range events {
		switch {
		case movesOn(e) && !routine, e.Kind == job.Noted: // a note is in its job's log too
		case e.Owner.Kind == job.OfTask:
			entries = append(entries, backlogEntry(e))
		case !repeatsMilestone(e.Owner, e.Event):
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
func jobEntries(j job.Job, of task.ID, events []job.Event, verdict loop.Verdict) (entries []Entry) {
	for _, e := range events {
		entry := Entry{Time: e.Timestamp, Session: j.To, JobID: j.ID, LoopID: loop.Of(j.Owner), What: Describe(e, 200)}
		entry.TaskID = of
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
