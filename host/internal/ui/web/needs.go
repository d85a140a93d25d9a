package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// needCard is a need, for the template "need".
type needCard struct {
	view.Need
	// Title is that of its task, if it has one.
	Title string
}

// everyNeed asks needsOf for those of the whole workspace.
const everyNeed task.ID = 0

func (s *Server) needsOf(ctx context.Context, id task.ID) (cards []needCard, _ error) {
	needs, err := view.NeedsOf(ctx, s.Registry, s.Workspace, func(string) string { return s.Command })
	for _, n := range needs {
		if id != everyNeed && n.Task != id {
			continue
		}
		card := needCard{Need: n}
		if n.Task != 0 {
			t, _ := s.Registry.Task(ctx, s.Workspace, n.Task) // the need can be answered without it
			card.Title = t.Title
		}
		cards = append(cards, card)
	}
	return cards, err
}

// Label says what kind of thing is asked.
func (n needCard) Label() string {
	switch {
	case n.Kind == need.Paused && n.TakesText:
		return "Ruling"
	case n.Kind == need.Paused && slices.Contains(n.Choices, sdk.Allow):
		return "Protected path"
	}
	return map[need.Kind]string{
		need.Dialog: "Dialog", need.Login: "Login", need.Lost: "Lost agent", need.Unseen: "Unseen pane",
		need.Stalled: "Stalled", need.Question: "Question", need.ForYou: "Job for you", need.Paused: "Paused",
		need.Failed: "Failed", need.Queue: "Merge queue", need.Start: "Nothing starts", need.Stranded: "Stranded",
		need.Cap: "Token cap",
	}[n.Kind]
}

// Verbatim reports whether the detail is an agent's own, in which every character counts.
func (n needCard) Verbatim() bool { return n.Kind == need.Dialog || n.Kind == need.Question }

// link is some words, and the part of a page to which they lead.
type link struct{ Words, Part string }

// Look returns the link to its task.
func (n needCard) Look() link {
	switch {
	case n.Kind != need.Paused && n.Kind != need.Failed:
		return link{"Open the task", "main"}
	case slices.Contains(n.Choices, sdk.Allow):
		return link{"See the change", "changes"}
	}
	return link{"Read the rounds", "story"}
}

func (s *Server) answer(ctx context.Context, r *http.Request) (done, error) {
	id, err := need.ParseID(r.PathValue("id"))
	if err != nil {
		return done{}, err
	}
	if n, err := s.Registry.Need(ctx, id); err == nil && n.Workspace != s.Workspace {
		return done{}, fmt.Errorf("%s is another workspace's: answer it with `mam answer`", id)
	}
	n, given, err := s.Inbox.Answer(ctx, id, field(r, "answer"))
	said := fmt.Sprintf("%s of %s is answered: %s.", id, n.Name(), text.Line(given, 80))
	if n.Task != 0 && given != need.Cancel && given != sdk.Deny {
		said += s.howToGoOn(ctx)
	}
	return done{Said: said}, err
}
