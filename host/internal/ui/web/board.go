package web

import "net/http"

func (s *Server) routeBoard(mux *http.ServeMux) {
	mux.Handle("GET /{$}", show(s, s.timelinePage, "timeline"))
}
