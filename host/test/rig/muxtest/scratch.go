// Package muxtest gives tests a private multiplexer server: the real tmux, and the
// real herdr when it is on PATH, or else a stand-in checked against recordings of it.
package muxtest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/ground/proc"
)

// Patience bounds each wait, generously enough for a loaded machine.
const Patience = 30 * time.Second

// startEnviron is taken before any test can change it.
var startEnviron = mux.Environ(os.Environ())

// Kinds lists the back ends, for tests that run on each.
var Kinds = []mux.Kind{mux.Tmux, mux.Herdr}

// Scratch is a private server, which runs only once something starts it. When the
// test ends, so does the server, with every process below it.
type Scratch struct {
	Server mux.Server
	// Environ, added to an environment whose PATH begins with BinDir, makes mam use
	// this server, and keeps it from the user's server of the other kind.
	Environ []string
	// BinDir holds Server.Program, which runs the multiplexer offline and on Config.
	BinDir string
	// Config is the multiplexer's configuration file, read when the server starts.
	Config string
	// Dir is a short path, as a socket needs, that goes when the test ends.
	Dir string
	// StandIn is set when the server is not the real herdr.
	StandIn bool

	t     testing.TB
	mutex sync.Mutex
	// seen is every process found below a server, which may since have died and orphaned it.
	seen   []proc.ID
	frozen proc.ID
}

// New makes a scratch server of this kind.
func New(t testing.TB, kind mux.Kind) *Scratch {
	t.Helper()
	if kind == mux.Herdr {
		return newHerdr(t, startEnviron.Program("herdr"))
	}
	s := newScratch(t, kind)
	s.write(s.Config, nil)
	s.install(fmt.Sprintf(`exec %s -f %s "$@"`, shellWord(tmuxProgram(t)), shellWord(s.Config)))
	return s
}

// NewStandIn makes a scratch herdr server that is the stand-in, whatever is on PATH.
func NewStandIn(t testing.TB) *Scratch {
	t.Helper()
	return newHerdr(t, "")
}

func newHerdr(t testing.TB, program string) *Scratch {
	t.Helper()
	s := newScratch(t, mux.Herdr)
	s.write(s.Config, []byte("onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n"))
	flags := ""
	s.StandIn = program == ""
	if s.StandIn {
		binary, err := standIn()
		s.must(err)
		program, flags = filepath.Join(s.Dir, "herdr-standin"), "-tmux "+shellWord(tmuxProgram(t))
		s.write(program, binary)
	}
	s.install(fmt.Sprintf("export XDG_CONFIG_HOME=%[1]s XDG_STATE_HOME=%[1]s HERDR_CONFIG_PATH=%s SHELL=/bin/sh\n"+
		"exec %s %s \"$@\"",
		shellWord(s.Dir), shellWord(s.Config), shellWord(program), flags))
	return s
}

func newScratch(t testing.TB, kind mux.Kind) *Scratch {
	t.Helper()
	s := &Scratch{t: t, Server: mux.Server{Kind: kind}}
	dir, err := os.MkdirTemp("/tmp", "mux")
	s.must(err)
	s.Dir, err = filepath.EvalSymlinks(dir)
	s.must(err)
	t.Cleanup(s.cleanUp)
	s.BinDir, s.Config = filepath.Join(s.Dir, "bin"), filepath.Join(s.Dir, "config")
	s.must(os.Mkdir(s.BinDir, 0o700))
	s.Environ = []string{
		"MAM_MUX=" + string(kind), "TMUX=", "TMUX_TMPDIR=" + s.Dir,
		"HERDR_SOCKET_PATH=" + filepath.Join(s.Dir, "herdr.sock"),
	}
	return s
}

func tmuxProgram(t testing.TB) string {
	t.Helper()
	program := startEnviron.Program("tmux")
	if program == "" {
		t.Fatal("these tests need tmux on PATH; `make test` installs it")
	}
	return program
}

func (s *Scratch) install(script string) {
	s.t.Helper()
	s.write(filepath.Join(s.BinDir, string(s.Server.Kind)), []byte("#!/bin/sh\n"+script+"\n"))
	var err error
	s.Server, err = backend.Choose(s.Server.Kind, nil, s.FullEnviron())
	s.must(err)
}

func (s *Scratch) write(path string, content []byte) {
	s.t.Helper()
	// A process forked by another test would hold the file open, and make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.must(os.WriteFile(path, content, 0o700))
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (s *Scratch) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("scratch %s: %v", s.Server.Kind, err)
	}
}

// FullEnviron is Environ with a PATH and a scratch HOME, in the C locale.
func (s *Scratch) FullEnviron() []string {
	return slices.Concat([]string{"HOME=" + s.Dir, "PATH=" + s.BinDir + ":/usr/bin:/bin"}, s.Environ)
}

// Start starts the server in FullEnviron, and returns its back end.
func (s *Scratch) Start() mux.Mux {
	s.t.Helper()
	m := backend.New(s.Server)
	s.must(m.Start(s.t.Context(), s.FullEnviron()))
	return m
}

// Tmux runs a tmux command on the server, as a user would, and returns its output.
func (s *Scratch) Tmux(args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
	defer cancel()
	client := exec.CommandContext(ctx, s.Server.Program, append([]string{"-u", "-S", s.Server.Socket}, args...)...)
	client.Env, client.WaitDelay = s.FullEnviron(), Patience
	output, err := client.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v: %s", args, err, output)
	}
	return strings.TrimSuffix(string(output), "\n")
}

// Herdr calls a method with parameters in JSON, as another client would, and returns the answer.
func (s *Scratch) Herdr(method, params string) string {
	s.t.Helper()
	request := fmt.Sprintf(`{"id":"1","method":%q,"params":%s}`+"\n", method, params)
	conn, err := s.dial()
	s.must(err)
	defer conn.Close()
	s.must(conn.SetDeadline(time.Now().Add(Patience)))
	_, err = conn.Write([]byte(request))
	s.must(err)
	answer, err := bufio.NewReader(conn).ReadString('\n')
	s.must(err)
	return strings.TrimSpace(answer)
}
