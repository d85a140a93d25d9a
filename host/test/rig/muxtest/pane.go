package muxtest

import (
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
)

// Open opens a pane that runs argv in Dir.
func (s *Scratch) Open(m mux.Mux, argv ...string) mux.Pane {
	s.t.Helper()
	pane, err := m.Open(s.t.Context(), mux.Spec{Group: "team", Label: "agent", Folder: s.Dir, Argv: argv})
	s.must(err)
	return pane
}

// Look returns a view of one pane.
func (s *Scratch) Look(pane mux.Pane) mux.View {
	s.t.Helper()
	views, err := backend.New(s.Server).Look(s.t.Context(), []mux.Pane{pane})
	s.must(err)
	return views[0]
}

// AwaitScreen waits until a pane shows this text, and returns that view.
func (s *Scratch) AwaitScreen(pane mux.Pane, text string) (view mux.View) {
	s.t.Helper()
	found := false
	defer func() {
		if !found {
			s.t.Logf("the last view: %q", view)
		}
	}()
	s.Await("a screen with "+text, func() bool {
		view = s.Look(pane)
		found = strings.Contains(view.Screen, text)
		return found
	})
	return view
}

// Recorder is a pane whose program asks for bracketed paste, shows "ready", and
// keeps every byte that it is sent.
type Recorder struct {
	mux.Pane
	scratch *Scratch
	log     string
}

// Record opens a Recorder, and waits until it is ready.
func (s *Scratch) Record(m mux.Mux) Recorder {
	s.t.Helper()
	dir, err := os.MkdirTemp(s.Dir, "keys")
	s.must(err)
	log := filepath.Join(dir, "log")
	pane := s.Open(m, "/bin/sh", "-c", `stty raw -echo; : >"$0"; printf '\033[?2004hready'; exec cat >"$0"`, log)
	s.AwaitScreen(pane, "ready")
	return Recorder{Pane: pane, scratch: s, log: log}
}

// Expect waits for as many bytes as want has, and fails unless they are all that came.
func (r Recorder) Expect(want string) {
	s := r.scratch
	s.t.Helper()
	var got []byte
	defer func() {
		s.t.Helper()
		if string(got) != want {
			s.t.Errorf("the pane got %q, want %q", got, want)
		}
	}()
	s.Await("the pane's input", func() bool {
		var err error
		got, err = os.ReadFile(r.log)
		s.must(err)
		return len(got) >= len(want)
	})
}

// Pasted is what a Recorder gets from Submit.
func Pasted(line string) string { return "\x1b[200~" + line + "\x1b[201~\r" }
