package top

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// backlogState is as much of a backlog as is shown.
type backlogState struct {
	// tasks are those that are under way, paused or failed.
	tasks  []shownTask
	counts view.Counts
	run    view.Run
	// queueNeed and startNeed are the run's needs, told apart.
	queueNeed, startNeed string
}

type shownTask struct {
	view.Task
	// session is the one that has the task now, if any has.
	session session.Name
	// reason is the detail without any advice that a board adds, and next is the advice.
	reason, next string
}

// readBacklog brings a board up to date, and returns nothing that shares its memory, since the next reading runs
// beside the screen.
func (b Board) readBacklog(ctx context.Context, board *task.Board) (backlogState, error) {
	stored, err := b.Registry.Backlog(ctx, b.Workspace)
	if err := errors.Join(err, b.Registry.Refresh(ctx, b.Workspace, board)); err != nil {
		return backlogState{}, err
	}
	state := backlogState{counts: view.CountsOf(board), run: view.OfRun(stored)}
	if state.run.Open {
		state.queueNeed, state.startNeed = stored.Run.QueueNeed, stored.Run.StartNeed
	}
	for t := range board.All() {
		var rounds loop.Loop
		var busy session.Name
		switch t.Status {
		case task.Working:
			busy = t.Seat.Creator
		case task.Reviewing:
			busy = t.Seat.Reviewer
		case task.Paused:
			rounds, err = view.RoundsOf(ctx, b.Registry, t)
			if err != nil {
				return backlogState{}, err
			}
		case task.Merging, task.Failed:
		default:
			continue
		}
		state.tasks = append(state.tasks, shownTask{view.OfTask(board, t), busy, t.Detail, view.NextForTask(t, rounds)})
	}
	return state, nil
}

func (s backlogState) task(id task.ID) (shownTask, bool) {
	i := slices.IndexFunc(s.tasks, func(t shownTask) bool { return t.TaskID == id })
	if i < 0 {
		return shownTask{}, false
	}
	return s.tasks[i], true
}

func (s backlogState) findNeeds(add func(kind Kind, about Subject, detail, next string)) {
	if s.run.Stranded() {
		add(Stranded, Subject{}, s.run.Standing(), view.TakeUpRun)
	}
	// A run's need names its fix, so it goes where nothing is cut.
	if s.queueNeed != "" {
		add(Queue, Subject{}, "the run can merge nothing", s.queueNeed)
	}
	if s.startNeed != "" {
		add(Start, Subject{}, "the run can start no task", s.startNeed)
	}
	for _, t := range s.tasks {
		switch t.Status {
		case task.Paused:
			add(Paused, Subject{Task: t.TaskID}, t.reason, t.next)
		case task.Failed:
			add(Failed, Subject{Task: t.TaskID}, t.reason, t.next)
		default:
		}
	}
}

// rows say how the run and all the tasks stand, above a table of those that are shown.
func (s backlogState) rows(width int) []row {
	if len(s.counts) == 0 {
		return nil
	}
	table := newSection("TASK", "STATUS", "AGENT", "TITLE", "NOTE")
	// However many have failed, those under way stay on the screen.
	for _, underWay := range []bool{true, false} {
		for _, t := range s.tasks {
			if t.Status.UnderWay() == underWay {
				t.addTo(table)
			}
		}
	}
	heading := []row{{}, {line: text.Clean(s.run.Standing())}, {line: "Tasks: " + s.counts.String()}}
	return append(heading, table.laidOut(width)...)
}

func (t shownTask) addTo(table *section) {
	r := row{key: "task " + t.TaskID.String(), about: Subject{Task: t.TaskID, Session: t.session}}
	note := t.Detail
	if t.Status == task.Failed {
		r.style, note = failed, t.reason
	}
	table.add(r, t.TaskID.String(), string(t.Status), cmp.Or(t.Agent, "-"), text.Line(t.Title, 50),
		text.Line(note, 200))
}
