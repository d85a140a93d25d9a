package muxtest

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
)

func (s *Scratch) dial() (*net.UnixConn, error) {
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: s.Server.Socket})
}

// find asks the kernel who listens on the socket, which works for a frozen server too.
func (s *Scratch) find() (proc.ID, error) {
	conn, err := s.dial()
	if err != nil {
		return proc.ID{}, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return proc.ID{}, err
	}
	var pid int
	var peerErr error
	if err := raw.Control(func(fd uintptr) { pid, peerErr = peerPID(int(fd)) }); err != nil || peerErr != nil {
		return proc.ID{}, errors.Join(err, peerErr)
	}
	server, err := proc.Find(pid)
	if err != nil {
		return proc.ID{}, err
	}
	table, err := proc.Scan()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, process := range table.Tree(server.ID, nil) {
		s.seen = append(s.seen, process.ID)
	}
	return server.ID, err
}

// Process returns the running server's process.
func (s *Scratch) Process() proc.ID {
	s.t.Helper()
	server, err := s.find()
	s.must(err)
	return server
}

// Kill kills the server alone, as a crash would. Its panes get a hang-up, and its socket stays.
func (s *Scratch) Kill() {
	s.t.Helper()
	s.end(func(server proc.ID) { server.Signal(syscall.SIGKILL) })
}

// Stop asks the server to exit. herdr saves its panes, and its next server makes shells of them.
func (s *Scratch) Stop() {
	s.t.Helper()
	s.end(func(proc.ID) {
		if s.Server.Kind == mux.Herdr {
			s.Herdr("server.stop", "{}")
		} else {
			s.Tmux("kill-server")
		}
	})
}

func (s *Scratch) end(how func(proc.ID)) {
	s.t.Helper()
	server := s.Process()
	how(server)
	s.Await("the server to exit", func() bool {
		conn, err := s.dial()
		if err == nil {
			conn.Close()
		}
		return err != nil && server.Life() == proc.Gone
	})
}

// HandOff has herdr pass its panes to a new server, as a live update does.
func (s *Scratch) HandOff() {
	s.t.Helper()
	old := s.Process()
	s.Herdr("server.live_handoff", "{}")
	// The stand-in only renames its terminals.
	s.Await("the next server", func() bool {
		next, err := s.find()
		return s.StandIn || err == nil && next != old && old.Life() == proc.Gone
	})
}

// Freeze stops the server with SIGSTOP, so that it takes connections and answers none.
func (s *Scratch) Freeze() {
	s.t.Helper()
	server := s.Process()
	s.mutex.Lock()
	s.frozen = server
	s.mutex.Unlock()
	server.Signal(syscall.SIGSTOP)
	s.Await("the server to freeze", func() bool { return server.Life() == proc.Stopped })
}

// Thaw undoes Freeze.
func (s *Scratch) Thaw() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// The socket cannot be asked: a frozen server's backlog may be full.
	s.frozen.Signal(syscall.SIGCONT)
}

// Await fails the test unless done comes true within Patience.
func (s *Scratch) Await(what string, done func() bool) {
	s.t.Helper()
	if !proc.Poll(s.t.Context(), Patience, done) {
		s.t.Fatalf("gave up waiting for %s", what)
	}
}

func (s *Scratch) cleanUp() {
	s.Thaw()
	// It fails when no server runs, which is well.
	_, _ = s.find()
	for _, process := range s.seen {
		process.Signal(syscall.SIGKILL)
	}
	if left := proc.Await(context.Background(), Patience, s.seen...); len(left) > 0 {
		s.t.Errorf("processes outlived the scratch %s: %v", s.Server.Kind, left)
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		s.t.Error(err)
	}
}
