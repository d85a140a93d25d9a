package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// addedAtOnce is the most tasks that each get a line when they are added together, as by an import.
const addedAtOnce = 3

// taskEntries tells when tasks were added, and when each began its latest attempt. If one is named, it leaves out
// the others.
func taskEntries(board *task.Board, only task.ID) (entries []Entry) {
	var batch []Entry
	flush := func() {
		if n := len(batch); n > addedAtOnce {
			what := fmt.Sprintf("%d tasks added, from %s to %s", n, batch[0].TaskID, batch[n-1].TaskID)
			batch = []Entry{{Time: batch[0].Time, What: what}}
		}
		entries, batch = append(entries, batch...), nil
	}
	for t := range board.All() {
		if only != 0 && t.ID != only {
			continue
		}
		if len(batch) > 0 && t.Created.Sub(batch[len(batch)-1].Time) > time.Second {
			flush()
		}
		batch = append(batch, Entry{Time: t.Created, TaskID: t.ID, What: "task added: " + t.Title})
		if !t.Began.IsZero() {
			creators := cmp.Or(strings.Join(t.Authors, " then "), t.Creator)
			what := fmt.Sprintf("task started, with %s and %s: %s", creators, t.Reviewer, t.Title)
			entries = append(entries, Entry{Time: t.Began, TaskID: t.ID, LoopID: t.Loop, What: what})
		}
	}
	flush()
	return entries
}

// backlogEntry returns the line for an event of a task, or of the run.
func backlogEntry(e job.OwnedEvent) Entry {
	// Such an event may end in a command, so it is not cut short.
	what := Describe(e.Event, len(e.Detail))
	if e.Owner == task.TheRun {
		return Entry{Time: e.Timestamp, What: "run: " + what}
	}
	id, _ := task.ParseID(e.Owner.ID) // it was written from an id
	return Entry{Time: e.Timestamp, TaskID: id, What: what}
}

// movesOn reports whether an event only says that a task has passed from one step of its work to the next.
func movesOn(e job.OwnedEvent) bool {
	status, _, _ := strings.Cut(e.Detail, ":")
	passedGate := e.Detail == task.GatePassed || strings.HasPrefix(e.Detail, task.GatePassed+" on ")
	return e.Owner.Kind == job.OfTask && (task.Status(status).UnderWay() || passedGate)
}

// TaskOfSession returns the task that a session was started for, or zero.
func TaskOfSession(s session.Session) task.ID {
	if !s.OfBacklog() {
		return 0
	}
	stem, _, _ := strings.Cut(string(s.Name), "-")
	id, _ := task.ParseID(stem) // one that only tries an agent out has none
	return id
}
