package top

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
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
}

type shownTask struct {
	view.Task
	// session is the one that has the task now, if any has.
	session session.Name
	// reason is the detail without any advice that a board adds.
	reason string
}

// readBacklog brings a board up to date, and returns nothing that shares its memory, since the next reading runs
// beside the screen.
func (b Board) readBacklog(ctx context.Context, board *task.Board) (backlogState, error) {
	stored, err := b.Registry.Backlog(ctx, b.Workspace)
	if err := errors.Join(err, b.Registry.Refresh(ctx, b.Workspace, board)); err != nil {
		return backlogState{}, err
	}
	state := backlogState{counts: view.CountsOf(board), run: view.OfRun(stored)}
	for t := range board.All() {
		var busy session.Name
		switch t.Status {
		case task.Working:
			busy = t.Seat.Creator
		case task.Reviewing:
			busy = t.Seat.Reviewer
		case task.Merging, task.Paused, task.Failed:
		default:
			continue
		}
		state.tasks = append(state.tasks, shownTask{view.OfTask(board, t), busy, t.Detail})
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
	r := row{key: "task " + t.TaskID.String(), about: rowAbout(need.Subject{Task: t.TaskID, Session: t.session})}
	note := t.Detail
	if t.Status == task.Failed {
		r.style, note = failed, t.reason
	}
	table.add(r, t.TaskID.String(), string(t.Status), cmp.Or(t.Agent, "-"), text.Line(t.Title, 50),
		text.Line(note, 200))
}
