package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"mam.local/mam/host/internal/rule/task"
)

type addData struct {
	Agents   []string
	Priority task.Priority
}

func (s *Server) addPage(r *http.Request) (page[addData], error) {
	today, err := s.Today(r.Context())
	if err != nil {
		return page[addData]{}, err
	}
	return page[addData]{Title: "New task", Still: true, Data: addData{today.AgentNames(), task.DefaultPriority}}, nil
}

func (s *Server) add(ctx context.Context, r *http.Request) (done, error) {
	today, err := s.Today(ctx)
	if err != nil {
		return done{}, err
	}
	t := task.Task{Title: field(r, "title"), Agent: field(r, "agent"), Priority: task.DefaultPriority}
	if typed := strings.TrimSpace(field(r, "priority")); typed != "" {
		priority, err := strconv.Atoi(typed)
		if err != nil {
			return done{}, fmt.Errorf("the priority %.20q is not a whole number", typed)
		}
		t.Priority = task.Priority(priority)
	}
	apart := func(c rune) bool { return c == ',' || unicode.IsSpace(c) }
	t.After, err = task.ParseIDs(strings.FieldsFunc(field(r, "after"), apart))
	if err := cmp.Or(err, today.CheckAgentName(t.Agent)); err != nil {
		return done{}, err
	}
	news := "is added." + s.howToGoOn(ctx)
	if field(r, "hold") != "" {
		t.Status, news = task.Held, "is added, and held."
	}
	t, err = s.Backlog.Add(ctx, t, task.Spec{Goal: field(r, "goal"), Acceptance: field(r, "acceptance")})
	return done{Said: t.ID.String() + " " + news, Go: toBoard}, err
}
