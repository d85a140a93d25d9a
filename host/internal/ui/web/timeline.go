package web

import "net/http"

func (s *Server) routeTimeline(mux *http.ServeMux) {
	mux.Handle("GET /timeline", show(s, s.timelinePage, "timeline"))
}

func (s *Server) timelinePage(*http.Request) (page[struct{}], error) {
	return page[struct{}]{Title: "Timeline", Tab: timelineTab}, nil
}
