package cli

import (
	"io"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// taskTable writes a line for each of some tasks, as their board has yielded them.
func taskTable(w io.Writer, board *task.Board, tasks []task.Task) {
	rows := [][]string{{"TASK", "STATUS", "AGENT", "TITLE", "DETAIL"}}
	for _, t := range tasks {
		v := view.OfTask(board, t)
		rows = append(rows, []string{t.ID.String(), string(t.Status), v.Agent, text.Line(t.Title, 50), v.Note()})
	}
	table(w, rows)
}
