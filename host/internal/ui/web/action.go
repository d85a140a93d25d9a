package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// done is what an action tells the person. Go, if set, is the page to go to, from the board's.
type done struct {
	Said string `json:"said"`
	Go   string `json:"go,omitempty"`
}

// toBoard is the Go of the board itself.
const toBoard = "."

// action serves a form's POST. Once it has begun it is seen through, even if the page is closed.
func (s *Server) action(act func(context.Context, *http.Request) (done, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var result done
		err := r.ParseForm()
		if err == nil {
			result, err = act(s.errands.ctx, r)
			_ = s.Supervisor.Ensure(s.errands.ctx) // as after any command; the survey tries again
			s.pulse.beat()
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			result = done{Said: fmt.Sprintf("That is over the limit of %d MiB.", maxBody>>20)}
		case err != nil:
			w.WriteHeader(http.StatusUnprocessableEntity)
			result = done{Said: err.Error()}
		}
		result.Said = text.Clean(result.Said)
		_ = json.NewEncoder(w).Encode(result) // the reader may have gone
	})
}

// field returns what was typed into a form, with the line ends of a file.
func field(r *http.Request, name string) string {
	return strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n")
}

// taskOf returns the task that a path names as {id}, and the board that it is on.
func (s *Server) taskOf(r *http.Request) (task.Task, *task.Board, error) {
	id, err := task.ParseID(r.PathValue("id"))
	if err != nil {
		return task.Task{}, nil, errNoPage
	}
	board, err := s.Registry.Board(r.Context(), s.Workspace)
	if err != nil {
		return task.Task{}, nil, err
	}
	t, err := board.Get(id)
	if err != nil {
		return t, nil, fmt.Errorf("%w: %w", errNoPage, err)
	}
	return t, board, nil
}

// howToGoOn follows the news of a task that is now due. It names the command that the task waits for, if any.
func (s *Server) howToGoOn(ctx context.Context) string {
	stored, err := s.Registry.Backlog(ctx, s.Workspace)
	switch run := view.OfRun(stored); {
	case err == nil && run.Stranded():
		return fmt.Sprintf(" The run has lost its process: take it up again with `%s task wait`.", s.Command)
	case err == nil && !run.Open:
		return fmt.Sprintf(" No run is open: start one with `%s`.", s.again(run))
	}
	return ""
}

// again is the command that starts a run like the last. One with a backtick could not be shown as it is.
func (s *Server) again(run view.Run) string {
	if strings.Contains(run.Again, "`") {
		return s.Command + " task run"
	}
	return s.Command + strings.TrimPrefix(run.Again, "mam")
}
