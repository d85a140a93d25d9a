package herdr_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/herdr"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig/muxtest"
)

// starter is a process of its own that starts a program as the server.
func starter(t *testing.T, s *muxtest.Scratch, program string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStartedServerOutlivesItsStarter$")
	command.Env = append(s.FullEnviron(), "START_HERDR="+program, "GORACE=atexit_sleep_ms=0")
	// This fails a wait if the server keeps the starter's pipes.
	command.WaitDelay = muxtest.Patience
	return command
}

func TestStartedServerOutlivesItsStarter(t *testing.T) {
	if program := os.Getenv("START_HERDR"); program != "" {
		server := mux.Server{Socket: os.Getenv("HERDR_SOCKET_PATH"), Program: program}
		must(t, herdr.New(server).Start(t.Context(), os.Environ()))
		return
	}
	t.Parallel()
	s := muxtest.New(t, mux.Herdr)
	if output, err := starter(t, s, s.Server.Program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.Record(herdr.New(s.Server))
	pid := s.Process().PID
	if session, err := unix.Getsid(pid); err != nil || session != pid {
		t.Errorf("the server %d is in session %d, %v, want its own", pid, session, err)
	}
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	server := mux.Server{Socket: filepath.Join(t.TempDir(), "s"), Program: "/bin/sh"}
	err := herdr.New(server).Start(t.Context(), nil)
	// The shell finds no script called "server".
	if !errors.Is(err, mux.ErrUnreachable) || !strings.Contains(err.Error(), "No such file") {
		t.Errorf("Start = %v", err)
	}
}

// abandon kills a starter whose server has stopped itself short of opening its socket, and returns that server.
func abandon(t *testing.T, s *muxtest.Scratch) proc.ID {
	program, record := filepath.Join(s.Dir, "slow"), filepath.Join(s.Dir, "slow.pid")
	script := fmt.Sprintf("#!/bin/sh\nprintf $$ >%s\nkill -STOP $$\nexec %s \"$@\"\n", text.Quote(record),
		text.Quote(s.Server.Program))
	// A process forked by another test would hold the file open, and make it too busy to run.
	syscall.ForkLock.RLock()
	err := os.WriteFile(program, []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	first := starter(t, s, program)
	must(t, first.Start())
	var server proc.Info
	if !proc.Poll(t.Context(), muxtest.Patience, func() bool {
		written, _ := os.ReadFile(record)
		pid, _ := strconv.Atoi(string(written))
		server, err = proc.Find(pid)
		return err == nil && server.Life == proc.Stopped
	}) {
		t.Fatal("no server was started")
	}
	t.Cleanup(func() { server.Signal(syscall.SIGKILL) })
	must(t, first.Process.Kill())
	_ = first.Wait() // It reports the kill.
	return server.ID
}

func TestServerWhoseStarterIsGoneGetsNoRival(t *testing.T) {
	t.Parallel()
	s := muxtest.New(t, mux.Herdr)
	server := abandon(t, s)
	// One that gives up must leave the next to wait as well.
	for range 2 {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		if err := herdr.New(s.Server).Start(ctx, s.FullEnviron()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Start = %v, want it to wait", err)
		}
		cancel()
	}
	server.Signal(syscall.SIGCONT)
	s.Record(s.Start())
	if got := s.Process(); got.PID != server.PID {
		t.Errorf("the server is %d, want %d", got.PID, server.PID)
	}
}

func TestServerThatDiedWithItsStarterIsReplaced(t *testing.T) {
	t.Parallel()
	s := muxtest.New(t, mux.Herdr)
	abandon(t, s).Signal(syscall.SIGKILL)
	s.Record(s.Start())
	if left, err := filepath.Glob(filepath.Join(s.Dir, "*mam-start*")); err != nil || len(left) > 0 {
		t.Errorf("left beside the socket: %q, %v", left, err)
	}
}
