package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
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

// landPage is still, so that no task joins those that the person has chosen.
func (s *Server) landPage(r *http.Request) (page[landData], error) {
	board, stored, err := s.Backlog.Read(r.Context())
	if err != nil {
		return page[landData]{}, err
	}
	d := landData{Tasks: rowsOf(board, unlanded(board)), Run: view.OfRun(stored)}
	return page[landData]{Title: "Land", Tab: boardTab, Data: d, Still: true}, nil
}

// land lands the chosen tasks, and so none that has merged since the person looked.
func (s *Server) land(ctx context.Context, r *http.Request) (done, error) {
	chosen, idsErr := task.ParseIDs(r.PostForm["task"])
	board, stored, boardErr := s.Backlog.Read(ctx)
	today, err := s.Today(ctx)
	if err := cmp.Or(idsErr, boardErr, err); err != nil {
		return done{}, err
	}
	if len(chosen) == 0 {
		return done{}, errors.New("choose a task to land")
	}
	req := backlog.LandRequest{Branch: strings.TrimSpace(field(r, "branch")), Settle: today.SettleLanding}
	all := view.All(unlanded(board), func(t task.Task) task.ID { return t.ID })
	if !slices.Equal(all, chosen) || view.OfRun(stored).Open {
		req.Tasks = chosen
	}
	title := "Landing " + text.Count(len(chosen), "task")
	return done{Go: toBoard}, s.runErrand(title, func(ctx context.Context, say progress) (outcome, error) {
		req.Say = say
		l, err := today.Backlog.Land(ctx, req)
		if err != nil || l.Branch != l.Base {
			return outcome{Words: l.String()}, err
		}
		// The landing stands, whatever becomes of this.
		untold, err := today.Backlog.Untold(ctx, today.Place.Checkout(), nil)
		if err != nil {
			say("%v", err)
		}
		return outcome{Words: l.String(), Offer: untold.String(), ToTick: untold.Tasks}, nil
	})
}

// tick ticks the boxes, and closes the beads, that a landing has offered to.
func (s *Server) tick(ctx context.Context, r *http.Request) (done, error) {
	ids, idsErr := task.ParseIDs(r.PostForm["task"])
	today, err := s.Today(ctx)
	if err := cmp.Or(idsErr, err); err != nil {
		return done{}, err
	}
	return done{}, s.runErrand("Ticking", func(ctx context.Context, _ progress) (outcome, error) {
		untold, err := today.Backlog.Untold(ctx, today.Place.Checkout(), ids)
		if err != nil {
			return outcome{}, err
		}
		news, err := today.Backlog.Tick(ctx, untold)
		for _, unfound := range untold.Unfound {
			err = errors.Join(err, unfound)
		}
		return outcome{Words: cmp.Or(strings.Join(news, " "), "Nothing was left to tick.")}, err
	})
}
