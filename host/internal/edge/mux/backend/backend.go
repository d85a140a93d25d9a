// Package backend chooses a multiplexer, and makes the back end for a chosen server.
package backend

import (
	"fmt"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/herdr"
	"mam.local/mam/host/internal/edge/mux/tmux"
)

// New returns the back end for a server that Choose returned, now or earlier.
func New(server mux.Server) mux.Mux {
	switch server.Kind {
	case mux.Herdr:
		return herdr.New(server)
	case mux.Tmux:
	}
	// A session that never ran has no server, and no call on this one reaches any.
	return tmux.New(server)
}

// Choose locates a server of this kind, at its entry in sockets if it has one.
// The empty kind means herdr when it is running or installed, and else tmux.
func Choose(kind mux.Kind, sockets map[mux.Kind]string, environ []string) (mux.Server, error) {
	switch kind {
	case mux.Herdr:
		return herdr.Locate(sockets[kind], environ)
	case mux.Tmux:
		return tmux.Locate(sockets[kind], environ)
	case "":
		server, err := Choose(mux.Herdr, sockets, environ)
		if err == nil || mux.Environ(environ).Program("herdr") != "" {
			return server, err
		}
		return Choose(mux.Tmux, sockets, environ)
	}
	return mux.Server{}, fmt.Errorf("mam knows no multiplexer %q; choose herdr, tmux or auto", kind)
}
