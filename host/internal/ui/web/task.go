package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"time"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/ui/web/markup"
)

func (s *Server) routeTask(mux *http.ServeMux) {
	mux.Handle("GET /tasks/{id}", show(s, s.taskPage, "task", "diff", "comment"))
	mux.Handle("GET /tasks/{id}/diff", show(s, s.diffPart, "diff"))
	mux.Handle("GET /tasks/{id}/diff/{to}/{file}", show(s, s.filePart, "diff"))
	mux.Handle("POST /tasks/{id}/rework", s.action(s.rework))
}

// taskPage is all that is known of one task.
type taskPage struct {
	task.Task
	// Why is its detail, as the board explains it.
	Why    string
	Spent  task.Effort
	Cost   view.Cost
	Flags  []view.Flag
	Needs  []needCard
	Before []task.Task
	Behind []task.Task
	// Previous and Next are its neighbours by id, or zero.
	Previous, Next task.ID
	// Asked is the person's, and Said is what the agents said of work that has passed.
	Asked, Said []passage
	Attempts    []attempt
	Diff        diff
	// Draft names what the person writes here. A workspace that was made anew has another task by the same id.
	Draft string
}

// passage is a long text, which is folded to its first words.
type passage struct {
	ID, Heading, Gist string
	At                time.Time
	Body              template.HTML
	Open              bool
}

// newPen gives a part of a page as much time as a person would wait for its colours.
func newPen() markup.Pen { return markup.Pen{Until: time.Now().Add(3 * time.Second)} }

func (s *Server) taskPage(r *http.Request) (page[taskPage], error) {
	t, board, err := s.taskOf(r)
	if err != nil {
		return page[taskPage]{}, err
	}
	ctx, pen := r.Context(), newPen()
	spec, specErr := s.Registry.TaskSpec(ctx, s.Workspace, t.ID)
	notes, notesErr := s.Registry.TaskNotes(ctx, s.Workspace, t.ID)
	reworks, reworksErr := s.Registry.TaskReworks(ctx, s.Workspace, t.ID)
	needs, needsErr := s.needsOf(ctx, t.ID)
	attempts, attemptsErr := s.attempts(ctx, pen, t)
	p := taskPage{
		Task: t, Why: board.Explain(t), Spent: t.Effort(time.Now()), Flags: view.FlagsOf(t), Attempts: attempts,
		Needs: needs,
		Draft: fmt.Sprintf("%s@%d", t.ID, t.Created.UnixMilli()), Diff: diffOf(t),
	}
	p.Cost = view.CostOf(p.Spent)
	p.relate(board)
	add := func(to *[]passage, one passage, source string) {
		if source != "" {
			one.Gist, one.Body = gist(source), pen.Markdown(source)
			*to = append(*to, one)
		}
	}
	unbegun := t.Loop == ""
	add(&p.Asked, passage{ID: "goal", Heading: "Goal", Open: unbegun}, spec.Goal)
	add(&p.Asked, passage{ID: "acceptance", Heading: "Acceptance", Open: unbegun}, spec.Acceptance)
	for i, rework := range reworks {
		add(&p.Asked, passage{ID: fmt.Sprint("words-", i+1), Heading: "You sent it back", At: rework.At}, rework.Words)
	}
	add(&p.Said, passage{ID: "summary", Heading: "Creator's summary"}, notes.Summary)
	add(&p.Said, passage{ID: "review", Heading: "Review"}, notes.Review)
	// A live update leaves the diff alone. Its script fetches it again, if it is another.
	if r.Header.Get("Mam-Live") == "" {
		s.readDiff(ctx, &p.Diff)
	}
	return page[taskPage]{Title: t.ID.String() + " " + t.Title, Tab: boardTab, Data: p},
		cmp.Or(specErr, notesErr, reworksErr, needsErr, attemptsErr)
}

func (p *taskPage) relate(board *task.Board) {
	for _, id := range p.After {
		// One that the board lacks was merged, and has been cleaned away.
		other, err := board.Get(id)
		if err != nil {
			other = task.Task{ID: id, Status: task.Merged}
		}
		p.Before = append(p.Before, other)
	}
	for other := range board.All() {
		if slices.Contains(other.After, p.ID) {
			p.Behind = append(p.Behind, other)
		}
		if other.ID < p.ID {
			p.Previous = other.ID
		} else if other.ID > p.ID && p.Next == 0 {
			p.Next = other.ID
		}
	}
}
