package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

type landData struct {
	Tasks []row
	Run   view.Run
}

// unlanded returns the tasks for which a landing would change the base.
func unlanded(board *task.Board) (tasks []task.Task) {
	for t := range board.All() {
		if t.Unlanded() && t.Takes == "" {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (s *Server) landPage(r *http.Request) (page[landData], error) {
	board, stored, err := s.Backlog.Read(r.Context())
	if err != nil {
		return page[landData]{}, err
	}
	d := landData{Tasks: rowsOf(board, unlanded(board)), Run: view.OfRun(stored)}
	return page[landData]{Title: "Land", Tab: boardTab, Data: d}, nil
}

// land lands the chosen tasks, and so none that has merged since the person looked.
func (s *Server) land(ctx context.Context, r *http.Request) (done, error) {
	chosen, idsErr := task.ParseIDs(r.PostForm["task"])
	board, boardErr := s.Registry.Board(ctx, s.Workspace)
	today, err := s.Today(ctx)
	if err := cmp.Or(idsErr, boardErr, err); err != nil {
		return done{}, err
	}
	if len(chosen) == 0 {
		return done{}, errors.New("choose a task to land")
	}
	req := backlog.LandRequest{Branch: strings.TrimSpace(field(r, "branch")), Settle: today.SettleLanding}
	all := view.All(unlanded(board), func(t task.Task) task.ID { return t.ID })
	if !slices.Equal(all, chosen) {
		req.Tasks = chosen
	}
	title := "Landing " + view.Count(len(chosen), "task")
	return done{Go: toBoard}, s.runErrand(title, func(ctx context.Context, say progress) (outcome, error) {
		req.Say = say
		l, err := today.Backlog.Land(ctx, req)
		return outcome{Words: landed(l)}, err
	})
}

func landed(l backlog.Landing) string {
	if l.From == l.To {
		return fmt.Sprintf("There was nothing to land on %s.", l.Base)
	}
	words := fmt.Sprintf("Landed %s on %s.", view.Count(len(l.Tasks), "task"), l.Branch)
	if len(l.Reverted) > 0 {
		words += fmt.Sprintf(" That took out %s.", task.Join(l.Reverted, ", "))
	}
	return words
}
