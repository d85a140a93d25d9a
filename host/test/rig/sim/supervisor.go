package sim

import (
	"context"
	"sync"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/supervisor"
)

// Supervisor runs the real supervisor in a goroutine, as commands would run it in a process.
type Supervisor struct {
	supervisor.Supervisor

	mu sync.Mutex
	// failure is why none can be started, if so.
	failure error
	kill    context.CancelFunc
	left    chan struct{}
}

func newSupervisor(w *World) *Supervisor {
	announcer := dispatch.Announcer{Registry: w.Registry, Show: w.Panes.show, Environ: w.Environ, Log: w.Log}
	return &Supervisor{Supervisor: supervisor.Supervisor{
		Registry: w.Registry, Jobs: w.Jobs, Announce: announcer.Announce, Mail: noWatch{}, Log: w.Log, Mam: mam,
	}}
}

// Ensure starts a supervisor unless one runs.
func (s *Supervisor) Ensure(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil || s.running() {
		return s.failure
	}
	ctx, kill := context.WithCancel(context.Background())
	left := make(chan struct{})
	s.kill, s.left = kill, left
	go func() {
		defer close(left)
		if err := s.Run(ctx); err != nil {
			s.Log.Error("the supervisor has left", "error", err)
		}
	}()
	return nil
}

// Running reports whether one runs.
func (s *Supervisor) Running() (supervisor.Holder, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return supervisor.Holder{}, s.running()
}

func (s *Supervisor) running() bool {
	select {
	case <-s.left:
		return false
	default:
		return s.left != nil
	}
}

// Kill ends the supervisor, with all that it knows, until the next Ensure.
func (s *Supervisor) Kill() {
	s.mu.Lock()
	kill, left := s.kill, s.left
	s.mu.Unlock()
	if kill != nil {
		kill()
		<-left
	}
}

// Forbid kills the supervisor, and makes every start fail with this error. Nil allows starts again.
func (s *Supervisor) Forbid(failure error) {
	s.mu.Lock()
	s.failure = failure
	s.mu.Unlock()
	s.Kill()
}
