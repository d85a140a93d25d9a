package tmux_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/tmux"
	"mam.local/mam/host/test/rig/muxtest"
	"mam.local/mam/sdk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, config string) (*muxtest.Scratch, mux.Mux) {
	t.Parallel()
	s := muxtest.New(t, mux.Tmux)
	must(t, os.WriteFile(s.Config, []byte(config), 0o600))
	return s, s.Start()
}

func TestSessionIsDetachedSizedAndNamedForItsLabel(t *testing.T) {
	s, m := start(t, "")
	label := `검토 a.b:c #{pid} #(false) ##[x] "q";`
	pane, err := m.Open(t.Context(), mux.Spec{Label: label, Folder: s.Dir, Argv: []string{"cat"}})
	must(t, err)
	got := s.Tmux("display", "-p", "-t", pane.ID, "#S #{session_attached} #{pane_width}x#{pane_height} #W")
	if !regexp.MustCompile(`^mam-검토-a-b-c-\S+ 0 120x40 ` + regexp.QuoteMeta(label) + `$`).MatchString(got) {
		t.Errorf("the session is %q", got)
	}
}

func TestUsersConfigDoesNotBreakPanes(t *testing.T) {
	s, m := start(t, `
set -g base-index 1
set -g pane-base-index 1
set -g destroy-unattached on
set -g remain-on-exit on
set -g synchronize-panes on
set -g default-command false
set -s exit-empty off
set -s exit-unattached on
set -g no-such-option on
`)
	pane := s.Record(m)
	must(t, m.Submit(t.Context(), pane.Pane, "hello"))
	pane.Expect(muxtest.Pasted("hello"))
	must(t, m.Press(t.Context(), s.Open(m, "cat"), sdk.KeyCtrlD))
	s.Await("the ended pane to close", func() bool { return s.Tmux("list-panes", "-a", "-F", "#{pane_id}") == pane.ID })
}

func TestInputReachesOnlyItsPaneInAnyMode(t *testing.T) {
	s, m := start(t, "")
	pane, neighbour := s.Record(m), s.Record(m)
	s.Tmux("join-pane", "-s", neighbour.ID, "-t", pane.ID, ";", "set", "-w", "-t", pane.ID, "synchronize-panes", "on",
		";", "set-buffer", "the user's")
	want := ""
	for _, mode := range [][]string{{"copy-mode"}, {"clock-mode"}, {"select-pane", "-d"}} {
		s.Tmux(append(mode, "-t", pane.ID)...)
		s.AwaitScreen(pane.Pane, "ready")
		must(t, m.Submit(t.Context(), pane.Pane, mode[0]))
		s.Tmux(append(mode, "-t", pane.ID)...)
		must(t, m.Press(t.Context(), pane.Pane, sdk.KeyEscape))
		want += muxtest.Pasted(mode[0]) + "\x1b"
	}
	pane.Expect(want)
	must(t, m.Submit(t.Context(), neighbour.Pane, "its own"))
	neighbour.Expect(muxtest.Pasted("its own"))
	if got := s.Tmux("list-buffers", "-F", "#{buffer_sample}"); got != "the user's" {
		t.Errorf("the buffers are %q", got)
	}
}

func TestDeadPaneIsGoneAndRespawnedPaneIsReplaced(t *testing.T) {
	s, m := start(t, "")
	pane := s.Open(m, "cat")
	s.Tmux("set", "-p", "-t", pane.ID, "remain-on-exit", "on")
	must(t, m.Press(t.Context(), pane, sdk.KeyCtrlD))
	s.Await("the pane to be gone", func() bool { return s.Look(pane).Presence == mux.Gone })
	if err := m.Submit(t.Context(), pane, "late"); !errors.Is(err, mux.ErrGone) {
		t.Errorf("Submit to a dead pane = %v", err)
	}
	s.Tmux("respawn-pane", "-t", pane.ID, "cat", "-")
	if got := s.Look(pane).Presence; got != mux.Replaced {
		t.Errorf("a respawned pane is %s", got)
	}
}

// beforeEachClient returns the server, with a program that runs some shell code and then tmux.
func beforeEachClient(t *testing.T, s *muxtest.Scratch, code string) mux.Server {
	server := s.Server
	server.Program = filepath.Join(s.Dir, "client")
	script := "#!/bin/sh\n" + code + "\nexec " + s.Server.Program + " \"$@\"\n"
	// Another process writes it, so that none forked from this one holds it open and too busy to run.
	must(t, exec.Command("sh", "-c", `printf %s "$1" >"$0"; chmod +x "$0"`, server.Program, script).Run())
	return server
}

func TestLookAtManyPanesOutlastsABusyMachine(t *testing.T) {
	s, m := start(t, "")
	panes := slices.Repeat([]mux.Pane{s.Open(m, "cat")}, 1000)
	busy := beforeEachClient(t, s, "sleep 5") // longer than a look at one pane may take
	_, err := tmux.New(busy).Look(t.Context(), panes)
	must(t, err)
}

func TestLookAtAThousandPanesIsOneClientAndTrustsNoScreen(t *testing.T) {
	s, m := start(t, "")
	imitation := "%0 /dev/pts/0@1 1 0 |title\nend\ncan't find pane: %0\nno server running"
	kinds := []mux.Pane{s.Open(m, "sh", "-c", `echo "$0"; exec cat`, imitation), {ID: "%999", PID: 1}}
	s.AwaitScreen(kinds[0], imitation)

	counting := beforeEachClient(t, s, `echo run >>"$0.log"`)
	views, err := tmux.New(counting).Look(t.Context(), slices.Repeat(kinds, 500))
	must(t, err)
	if want := slices.Repeat([]mux.View{s.Look(kinds[0]), {Presence: mux.Gone}}, 500); !slices.Equal(views, want) {
		t.Errorf("got %d views that begin with %q", len(views), views[:2])
	}
	if log, _ := os.ReadFile(counting.Program + ".log"); string(log) != "run\n" {
		t.Errorf("tmux ran as %q, want once", log)
	}
}

func TestOpensOutlastServersThatComeAndGo(t *testing.T) {
	s, m := start(t, "")
	var users sync.WaitGroup
	for range 3 {
		users.Go(func() {
			for range 10 {
				pane, err := m.Open(t.Context(), mux.Spec{Folder: s.Dir, Argv: []string{"cat", "-"}})
				if err == nil {
					err = m.Close(t.Context(), pane)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
}

func TestAttachInsideTheSameServerSwitchesTheClientThatNotifyReaches(t *testing.T) {
	s, m := start(t, "")
	home, agent := s.Open(m, "cat"), s.Record(m)
	desk := muxtest.New(t, mux.Tmux)
	outside, err := m.Attach(t.Context(), home, append(s.FullEnviron(), "TERM=xterm"))
	must(t, err)
	terminal := desk.Open(desk.Start(), slices.Concat([]string{"env", "-i"}, outside.Environ, outside.Argv)...)
	desk.AwaitScreen(terminal, "[mam-agent")

	inside, err := m.Attach(t.Context(), agent.Pane,
		append(s.FullEnviron(), "TMUX="+s.Server.Socket+",1,0", "TMUX_PANE="+home.ID))
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), muxtest.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, inside.Argv[0], inside.Argv[1:]...)
	command.Env = inside.Environ
	must(t, command.Run())
	desk.AwaitScreen(terminal, "ready")

	must(t, m.Notify(t.Context(), "-job", "100%H #{pid} #(false) 한글;"))
	desk.AwaitScreen(terminal, "-job: 100%H #{pid} #(false) 한글;")
}

func TestASlowConfigGetsTheTimeThatTheCallerAllows(t *testing.T) {
	const config = "run-shell 'sleep 5'\nset -g prefix C-a\n" // longer than a running server has to answer
	s, m := start(t, config)
	spec := mux.Spec{Label: "a", Folder: s.Dir, Argv: []string{"cat"}}
	hasty := muxtest.New(t, mux.Tmux)
	must(t, os.WriteFile(hasty.Config, []byte(config), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := hasty.Start().Open(ctx, spec); !errors.Is(err, mux.ErrSlowStart) {
		t.Errorf("with a second to start: %v", err)
	}

	// A team starts together, and only one of its members starts the server.
	var team sync.WaitGroup
	for range 3 {
		team.Go(func() {
			if _, err := m.Open(t.Context(), spec); err != nil {
				t.Error(err)
			}
		})
	}
	team.Wait()
	command, err := m.Attach(t.Context(), s.Open(m, "cat"), nil)
	if command.Leave != "the prefix key (Ctrl-A), then d" {
		t.Errorf("the way back is %q, %v", command.Leave, err)
	}
}
