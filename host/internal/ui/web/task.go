package web

import (
	"net/http"

	"mam.local/mam/host/internal/rule/task"
)

func (s *Server) routeTask(mux *http.ServeMux) {
	mux.Handle("GET /tasks/{id}", show(s, s.taskPage, "task"))
}

func (s *Server) taskPage(r *http.Request) (page[task.Task], error) {
	t, _, err := s.taskOf(r)
	return page[task.Task]{Title: t.ID.String() + " " + t.Title, Tab: boardTab, Data: t}, err
}
