package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

func (s *Server) routeBoard(mux *http.ServeMux) {
	mux.Handle("GET /{$}", show(s, s.boardPage, "board"))
	mux.Handle("POST /needs/{id}", s.action(s.answer))
	mux.Handle("POST /tasks/{id}/steer", s.action(s.steer))
	mux.Handle("GET /add", show(s, s.addPage, "add"))
	mux.Handle("POST /add", s.action(s.add))
	mux.Handle("GET /tasks/{id}/revert", show(s, s.revertPage, "revert"))
	mux.Handle("POST /tasks/{id}/revert", s.action(s.revert))
	mux.Handle("GET /land", show(s, s.landPage, "land"))
	mux.Handle("POST /land", s.action(s.land))
	mux.Handle("POST /land/tick", s.action(s.tick))
}

type boardData struct {
	Needs []needCard
	Run   view.Run
	// Start is the command that starts a run, if a task waits for one.
	Start    string
	Unlanded int
	Shares   []share
	Groups   []*group
}

// share is a status's part of the bar, in percent.
type share struct {
	Status   task.Status
	Count    int
	From, Of float64
}

// group is some tasks under one heading. One that is history starts out folded.
type group struct {
	ID, Name string
	Folded   bool
	// SameMake is set in place of that flag, if every row has it.
	SameMake bool
	Rows     []row
}

// row is a task in a list.
type row struct {
	ID     task.ID
	Title  string
	Status task.Status
	Note   string
	After  []dependency
	// Session is the one that has the task now, if any has.
	Session session.Name
	Agents  string
	Took    string
	Size    task.Size
	Flags   []view.Flag
	Buttons buttons
}

type dependency struct {
	ID     task.ID
	Status task.Status
}

func (s *Server) boardPage(r *http.Request) (page[boardData], error) {
	board, stored, err := s.Backlog.Read(r.Context())
	if err != nil {
		return page[boardData]{}, err
	}
	counts := view.CountsOf(board)
	d := boardData{Run: view.OfRun(stored), Unlanded: len(unlanded(board)), Shares: sharesOf(counts, board.Len())}
	if !d.Run.Open && counts[task.Ready]+counts[task.Working]+counts[task.Reviewing]+counts[task.Merging] > 0 {
		d.Start = s.again(d.Run)
	}
	d.Groups = groupsOf(board)
	d.Needs, err = s.needsOf(r.Context(), everyNeed)
	return page[boardData]{Title: "Board", Tab: boardTab, Data: d}, err
}

func sharesOf(counts view.Counts, total int) (shares []share) {
	from := 0.0
	for _, status := range []task.Status{
		task.Merged, task.Merging, task.Reviewing, task.Working, task.Paused, task.Failed,
		task.Ready, task.Waiting, task.Held, task.Cancelled, task.Reverted,
	} {
		if n := counts[status]; n > 0 {
			of := 100 * float64(n) / float64(total)
			shares, from = append(shares, share{status, n, from, of}), from+of
		}
	}
	return shares
}

func groupsOf(board *task.Board) []*group {
	var (
		stopped  = &group{ID: "stopped", Name: "Failed or paused"}
		underWay = &group{ID: "under-way", Name: "Under way"}
		merged   = &group{ID: "merged", Name: "Merged"}
		toDo     = &group{ID: "to-do", Name: "To do"}
		landed   = &group{ID: "landed", Name: "Landed", Folded: true}
		dropped  = &group{ID: "dropped", Name: "Cancelled or reverted", Folded: true}
	)
	for t := range board.All() {
		g := toDo
		switch {
		case t.Status == task.Failed, t.Status == task.Paused:
			g = stopped
		case t.Status.UnderWay():
			g = underWay
		case t.Status.Lost():
			g = dropped
		case t.Status == task.Merged && len(t.Commits) > 0 && !t.Unlanded():
			g = landed
		case t.Status == task.Merged:
			g = merged
		}
		g.Rows = append(g.Rows, rowOf(board, t))
	}
	merged.SameMake, landed.SameMake = liftSameMake(merged.Rows), liftSameMake(landed.Rows)
	return slices.DeleteFunc([]*group{stopped, underWay, merged, toDo, landed, dropped}, func(g *group) bool {
		return len(g.Rows) == 0
	})
}

// liftSameMake takes that flag off some rows if it sets none of them apart, and reports whether it has.
func liftSameMake(rows []row) bool {
	sameMake := func(f view.Flag) bool { return f.Kind == view.SameMake }
	if len(rows) < 2 || slices.ContainsFunc(rows, func(r row) bool { return !slices.ContainsFunc(r.Flags, sameMake) }) {
		return false
	}
	for i := range rows {
		rows[i].Flags = slices.DeleteFunc(rows[i].Flags, sameMake)
	}
	return true
}

func rowsOf(board *task.Board, tasks []task.Task) []row {
	rows := view.All(tasks, func(t task.Task) row { return rowOf(board, t) })
	liftSameMake(rows)
	return rows
}

func rowOf(board *task.Board, t task.Task) row {
	r := row{ID: t.ID, Title: t.Title, Status: t.Status, Size: t.Size(), Buttons: buttonsOf(t)}
	r.Agents = cmp.Or(t.Creator, t.Agent)
	if t.Reviewer != "" {
		r.Agents += " → " + t.Reviewer
	}
	for _, id := range t.After {
		if before, err := board.Get(id); err == nil { // it may have been cleaned away
			r.After = append(r.After, dependency{id, before.Status})
		}
	}
	switch t.Status {
	case task.Working:
		r.Session, r.Note = t.Seat.Creator, t.Detail
	case task.Reviewing:
		r.Session, r.Note = t.Seat.Reviewer, t.Detail
	case task.Merging:
		r.Note = board.Explain(t)
	case task.Merged:
		r.Note, r.Flags, r.Took = t.Detail, view.FlagsOf(t), view.CostOf(t.Effort(time.Now())).Took()
	case task.Failed, task.Paused: // its need says why
	default:
		r.Note = t.Detail
	}
	if t.Gone() && t.Status == task.Merged {
		r.Note = "git finds this neither on its branch nor on the base: it was dropped, or changed as it was landed"
	}
	if t.Reworking() {
		r.Flags = append(r.Flags, view.Flag{Kind: "rework", Label: "sent back"})
	}
	return r
}
