// Package web is the front end for a browser: it shows one workspace live, and acts on it through the same code as the
// command line. Pages are rendered here, from templates/, and assets/ holds their styles and a little script.
package web

import (
	"context"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/workflow/backlog"
)

// Server serves one workspace, once.
type Server struct {
	Workspace string
	// Command begins each suggested command: mam, with what it needs to reach this workspace.
	Command string
	// Hosts are those that it answers to besides loopback.
	Hosts      []Host
	Registry   *registry.Registry
	Backlog    backlog.Backlog
	Inbox      Inbox
	Panes      Panes
	Supervisor supervisor.Starter
	// Today returns mam with the settings, and what is allowed, as they are now.
	Today func(context.Context) (*core.Core, error)

	address Address
	pulse   pulse
	errands errands
}

// Inbox is what the pages need of answer.Inbox.
type Inbox interface {
	Survey(ctx context.Context, workspace string) ([]launch.Standing, error)
	Answer(ctx context.Context, id need.ID, typed string) (need.Record, string, error)
}

// Panes is what the pages need of pane.Console.
type Panes interface {
	Look(ctx context.Context, s session.Session) session.Look
}

// Serve answers at a door until the context ends, and returns when all that it has begun has stopped.
func (s *Server) Serve(ctx context.Context, door *Door) error {
	news, err := s.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	group, ctx := errgroup.WithContext(ctx)
	s.address, s.errands.ctx, s.errands.group = door.Address, ctx, group
	s.pulse.arrived, s.pulse.pages = make(chan struct{}, 1), map[chan struct{}]bool{}
	server := &http.Server{
		Handler: s.guard(s.routes()), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	group.Go(func() error { return s.relay(ctx, news.C) })
	group.Go(func() error { return s.survey(ctx) })
	group.Go(func() error {
		<-ctx.Done()
		// A browser keeps spare connections open, for which Shutdown would wait.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
		return server.Close()
	})
	group.Go(func() error {
		if err := server.Serve(door.listener); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return group.Wait()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /assets/{file}", serveAsset)
	mux.HandleFunc("GET /live", s.live)
	mux.Handle("GET /", show(s, func(*http.Request) (page[struct{}], error) { return page[struct{}]{}, errNoPage }))
	mux.Handle("POST /errand/dismiss", s.action(s.dismissErrand))
	s.routeBoard(mux)
	s.routeSessions(mux)
	s.routeTask(mux)
	s.routeTimeline(mux)
	return mux
}
