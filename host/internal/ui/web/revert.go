package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

type revertData struct {
	Task       row
	Dependents []row
	Run        view.Run
	Landed     bool
	// Refusal is why it cannot be reverted, if it cannot.
	Refusal error
}

func (s *Server) revertPage(r *http.Request) (page[revertData], error) {
	t, board, err := s.taskOf(r)
	if err != nil {
		return page[revertData]{}, err
	}
	stored, err := s.Registry.Backlog(r.Context(), s.Workspace)
	return page[revertData]{Title: "Revert " + t.ID.String(), Tab: boardTab, Data: revertData{
		Task: rowOf(board, t), Dependents: rowsOf(board, board.MergedAfter(t.ID)), Run: view.OfRun(stored),
		Landed: t.Landed(), Refusal: t.Revertible(),
	}}, err
}

func (s *Server) revert(ctx context.Context, r *http.Request) (done, error) {
	t, board, err := s.taskOf(r)
	if err != nil {
		return done{}, err
	}
	ids, idsErr := task.ParseIDs(append([]string{t.ID.String()}, r.PostForm["task"]...))
	today, err := s.Today(ctx)
	if err := cmp.Or(t.Revertible(), idsErr, err); err != nil {
		return done{}, err
	}
	for _, after := range board.MergedAfter(t.ID) {
		if !slices.Contains(r.PostForm["named"], after.ID.String()) {
			return done{}, fmt.Errorf("%s has merged too, and depends on %s: look again", after.ID, t.ID)
		}
	}
	named := task.Join(ids, ", ")
	return done{Go: toBoard}, s.runErrand("Reverting "+named, func(ctx context.Context, say progress) (outcome, error) {
		err := today.Backlog.Revert(ctx, backlog.RevertRequest{Tasks: ids, Settle: today.SettleLanding, Say: say})
		return outcome{Words: "Reverted " + named + "."}, err
	})
}
