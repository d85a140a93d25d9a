package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// Kind is why a person is needed.
type Kind string

// The kinds of need.
const (
	Dialog   Kind = "dialog"
	Login    Kind = "login"
	Lost     Kind = "lost"
	Unseen   Kind = "unseen"
	Stalled  Kind = "stalled"
	Question Kind = "question"
	ForYou   Kind = "task"
	Paused   Kind = "paused"
	// The rest are a backlog's.
	Failed   Kind = "failed"
	Queue    Kind = "queue"
	Start    Kind = "start"
	Stranded Kind = "stranded"
)

// Subject is what a row is about, and so what the keys act on.
type Subject struct {
	Session session.Name `json:"session,omitempty"`
	Job     job.ID       `json:"job_id,omitempty"`
	Loop    loop.ID      `json:"loop_id,omitempty"`
	Task    task.ID      `json:"task_id,omitempty"`
}

// Need is something that waits for a person.
type Need struct {
	Kind Kind `json:"kind"`
	Subject
	Detail string `json:"detail"`
	// Next says what to do.
	Next string `json:"next"`
}

func (f frame) findNeeds(mam string, standings []launch.Standing) []Need {
	needs := []Need{}
	tasks := map[session.Name]task.ID{}
	for _, st := range standings {
		tasks[st.Session.Name] = view.TaskOfSession(st.Session)
	}
	add := func(kind Kind, about Subject, detail, next string) {
		about.Task = cmp.Or(about.Task, tasks[about.Session])
		// A task's id means another task in another workspace.
		next = strings.ReplaceAll(strings.Replace(next, ": mam ", ": "+mam+" ", 1), "`mam task ", "`"+mam+" task ")
		needs = append(needs, Need{kind, about, text.Line(detail, 400), text.Clean(next)})
	}
	for _, st := range standings {
		s := view.OfStanding(st)
		about, name := Subject{Session: s.Name, Job: s.JobID}, string(s.Name)
		switch paneless := s.Drift == session.PaneGone || s.Drift == session.AnotherProcess; {
		case launch.Lost(st.Session) || s.Status == session.Running && paneless:
			// A run replaces its own.
			if !st.Session.OfBacklog() {
				add(Lost, about, "its agent has gone", "Reopen it with: mam resume "+name)
			}
		case st.Look.Err != nil:
			// One frozen server hides all of its panes, and is told of once.
			if !slices.ContainsFunc(needs, func(n Need) bool { return n.Kind == Unseen && n.Detail == s.Detail }) {
				add(Unseen, about, s.Detail, "Find the cause with: mam doctor")
			}
		case s.State == sdk.StateBlocked:
			add(Dialog, about, cmp.Or(s.Detail, "a dialog is open"), "Answer with: mam attach "+name)
		case s.State == sdk.StateNeedsLogin:
			add(Login, about, cmp.Or(s.Detail, "it is not logged in"), "Log in with: mam attach "+name)
		}
	}
	for _, j := range f.jobs {
		switch about := subjectOf(j); {
		case j.Asking():
			add(Question, about, j.Dialogue.Question, fmt.Sprintf(`Answer with: mam job reply %s "..."`, j.ID))
		case view.OfJob(j).Stalled != "":
			add(Stalled, about, view.OfJob(j).Stalled, "See to it with: mam attach "+string(j.To))
		case j.Route.Traits().ByHand && j.Stage() == job.Working:
			add(ForYou, about, j.Title, fmt.Sprintf(`When done: mam report %s completed --detail "..."`,
				text.Quote(j.Mailbox())))
		}
	}
	sessions := view.All(standings, func(st launch.Standing) session.Session { return st.Session })
	for _, l := range f.loops {
		if l.Status == loop.Paused {
			add(Paused, Subject{Loop: l.ID}, view.UpToDate(l.Reason, sessions), view.NextForLoop(l))
		}
	}
	f.backlog.findNeeds(add)
	return needs
}

func subjectOf(j job.Job) Subject { return Subject{Session: j.To, Job: j.ID} }

// isTask reports whether the subject is a task itself, and not one of its jobs.
func (s Subject) isTask() bool { return s.Task != 0 && s.Job == "" }

// name is what a person calls the subject.
func (s Subject) name() string {
	if s.Session == "" && s.Task != 0 {
		return s.Task.String()
	}
	return cmp.Or(string(s.Session), string(s.Loop), "-")
}
