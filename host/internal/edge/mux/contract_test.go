package mux_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig/muxtest"
	"mam.local/mam/sdk"
)

// awkward means something to a shell, to tmux's parser, to its formats and to strftime.
const awkward = `한글 it's "a" $HOME ~ \n #{pid} #(false) ##[x] #S %H {a,b} = ;`

func onBoth(t *testing.T, test func(t *testing.T, s *muxtest.Scratch)) {
	t.Parallel()
	for _, kind := range muxtest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, muxtest.New(t, kind))
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, call string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", call, got, want)
	}
}

func awaitFile(s *muxtest.Scratch, name string) string {
	var content []byte
	s.Await(name, func() bool {
		var err error
		content, err = os.ReadFile(filepath.Join(s.Dir, name))
		return err == nil
	})
	return string(content)
}

// everyCall makes each call that needs a server, all at once, and returns their errors.
func everyCall(ctx context.Context, s *muxtest.Scratch, pane mux.Pane) map[string]error {
	m := backend.New(s.Server)
	errs := map[string]error{}
	var mutex sync.Mutex
	var calls sync.WaitGroup
	for name, call := range map[string]func() error{
		"Version": func() error { _, err := m.Version(ctx); return err },
		"Open":    func() error { _, err := m.Open(ctx, mux.Spec{Folder: s.Dir, Argv: []string{"cat"}}); return err },
		"Find":    func() error { _, err := m.Find(ctx, pane.ID); return err },
		"Look":    func() error { _, err := m.Look(ctx, []mux.Pane{pane}); return err },
		"Attach":  func() error { _, err := m.Attach(ctx, pane, nil); return err },
		"Submit":  func() error { return m.Submit(ctx, pane, "late") },
		"Press":   func() error { return m.Press(ctx, pane, sdk.KeyEnter) },
		"Close":   func() error { return m.Close(ctx, pane) },
		"Notify":  func() error { return m.Notify(ctx, "job", "done") },
	} {
		calls.Go(func() {
			err := call()
			mutex.Lock()
			defer mutex.Unlock()
			errs[name] = err
		})
	}
	calls.Wait()
	return errs
}

func TestFrozenServerGivesNoAnswerAndTypesNothingLater(t *testing.T) {
	t.Parallel()
	// These only wait, so they share one of the few parallel slots.
	var kinds sync.WaitGroup
	for _, kind := range muxtest.Kinds {
		kinds.Go(func() { t.Run(string(kind), func(t *testing.T) { freezeAndThaw(t, muxtest.New(t, kind)) }) })
	}
	kinds.Wait()
}

func freezeAndThaw(t *testing.T, s *muxtest.Scratch) {
	m := s.Start()
	pane := s.Record(m)
	s.Freeze()
	for call, err := range everyCall(context.Background(), s, pane.Pane) {
		wantError(t, call, err, mux.ErrNoAnswer)
	}
	s.Thaw()
	must(t, m.Submit(t.Context(), pane.Pane, "thawed"))
	pane.Expect(muxtest.Pasted("thawed"))
}

func TestAbsentServerIsUnreachableAndNoPaneIsGone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		for call, err := range everyCall(t.Context(), s, mux.Pane{ID: "%0", PID: 1}) {
			wantError(t, call+" before any server", err, mux.ErrUnreachable)
		}
		pane := s.Open(s.Start(), "cat")
		process, err := proc.Find(pane.PID)
		must(t, err)
		s.Kill()
		for call, err := range everyCall(t.Context(), s, pane) {
			wantError(t, call+" on a stale socket", err, mux.ErrUnreachable)
		}
		s.Await("the pane to end with its server", func() bool { return process.ID.Life() == proc.Gone })
		s.Record(s.Start())
	})
}

func TestFolderAndArgumentsArriveAsText(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		folder := filepath.Join(s.Dir, awkward+" ")
		program := filepath.Join(folder, awkward)
		must(t, os.Mkdir(folder, 0o700))
		must(t, os.WriteFile(program,
			[]byte("#!/bin/sh\nprintf '%s|' $$ \"$(pwd -P)\" \"$@\" >../new; mv ../new ../got$#; exec cat\n"), 0o700))
		for _, args := range [][]string{nil, {awkward, "", ";", "-x", "two\nlines"}} {
			pane, err := m.Open(t.Context(), mux.Spec{
				Group: awkward, Label: awkward + "\n", Folder: folder, Argv: append([]string{program}, args...),
			})
			must(t, err)
			want := strings.Join(append([]string{fmt.Sprint(pane.PID), folder}, args...), "|") + "|"
			if got := awaitFile(s, fmt.Sprint("got", len(args))); got != want {
				t.Errorf("the program got %q, want %q", got, want)
			}
			if found, err := m.Find(t.Context(), pane.ID); err != nil || found != pane {
				t.Errorf("Find = %v, %v, want %v", found, err, pane)
			}
		}
		if version, err := m.Version(t.Context()); err != nil ||
			!regexp.MustCompile(string(s.Server.Kind)+` .*\d`).MatchString(version) {
			t.Errorf("Version = %q, %v", version, err)
		}
	})
}

func TestOpenRefusesWhatWouldStartElsewhereOrAsAShell(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		for want, spec := range map[string]mux.Spec{
			"no such file":    {Folder: s.Dir + "/missing", Argv: []string{"cat"}},
			"not a directory": {Folder: s.Config, Argv: []string{"cat"}},
			"absolute":        {Argv: []string{"cat"}},
			"no program":      {Folder: s.Dir},
			"no-such-agent":   {Folder: s.Dir, Argv: []string{s.Dir + "/no-such-agent"}},
			"NUL":             {Folder: s.Dir, Argv: []string{"cat", "a\x00b"}},
		} {
			if _, err := m.Open(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Open(%q) = %v, want an error about %q", spec, err, want)
			}
		}
	})
}

func TestPanesGetOnlyTheEnvironmentOfTheFirstStart(t *testing.T) {
	t.Setenv("CALLERS_OWN", "leaked")
	for _, kind := range muxtest.Kinds {
		s := muxtest.New(t, kind)
		for _, name := range []string{"first", "second"} {
			m := backend.New(s.Server)
			must(t, m.Start(t.Context(), append(s.FullEnviron(), "STARTER="+name)))
			s.AwaitScreen(s.Open(m, "sh", "-c", `echo "[$STARTER,$CALLERS_OWN]"; exec cat`), "[first,]")
		}
	}
}

func TestLinesAndKeysArriveByteForByte(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		pane := s.Record(m)
		for _, line := range []string{
			"", "a\nb", "a\rb", "a\x1b[201~b", "a\u009b201~", "a\xffb", strings.Repeat("x", mux.MaxLine+1),
		} {
			if m.Submit(t.Context(), pane.Pane, line) == nil {
				t.Errorf("Submit took %.20q", line)
			}
		}
		if m.Press(t.Context(), pane.Pane, "y") == nil {
			t.Error("Press took an unknown key")
		}
		want := ""
		for _, line := range []string{awkward, "-t", ";", "Enter", strings.Repeat("글", mux.MaxLine/3)} {
			must(t, m.Submit(t.Context(), pane.Pane, line))
			want += muxtest.Pasted(line)
		}
		keys := []sdk.Key{sdk.KeyEnter, sdk.KeyEscape, sdk.KeyCtrlC, sdk.KeyCtrlD, sdk.KeyCtrlU, sdk.KeyAltRight}
		for _, key := range keys {
			must(t, m.Press(t.Context(), pane.Pane, key))
		}
		pane.Expect(want + "\r\x1b\x03\x04\x15\x1b[1;3C")
	})
}

func TestLookGivesRowsStylesAndTitle(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		pane := s.Open(s.Start(), "sh", "-c", `printf '\033]2;%s\007one \033[2mdim\033[0m\n\n한글 end' "$0"; exec cat`,
			"✳ a | #{b}")
		view := s.AwaitScreen(pane, "end")
		if got := strings.TrimRight(ansi.Strip(view.Screen), "\n"); got != "one dim\n\n한글 end" ||
			!strings.Contains(view.Screen, "\x1b[2mdim") {
			t.Errorf("screen = %q", view.Screen)
		}
		s.Await("the title", func() bool { return s.Look(pane).Title == "✳ a | #{b}" })
	})
}

func TestWrappedLineIsSeenAsRows(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		pane := s.Open(s.Start(), "sh", "-c", `echo "$0"; echo end; exec cat`, strings.Repeat("x", 130))
		if view := s.AwaitScreen(pane, "end"); !regexp.MustCompile(`^x+\nx+\nend`).MatchString(view.Screen) {
			t.Errorf("screen = %q", view.Screen)
		}
	})
}

func TestConcurrentStartsAndOpensShareOneServer(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		panes := make([]mux.Pane, 8)
		errs := make([]error, len(panes))
		var opens sync.WaitGroup
		for i := range panes {
			opens.Go(func() {
				m := backend.New(s.Server)
				errs[i] = m.Start(t.Context(), s.FullEnviron())
				if errs[i] == nil {
					panes[i], errs[i] = m.Open(t.Context(), mux.Spec{Label: "same", Folder: s.Dir, Argv: []string{
						"sh", "-c", fmt.Sprintf("echo pane %d; exec cat", i),
					}})
				}
			})
		}
		opens.Wait()
		must(t, errors.Join(errs...))
		m := backend.New(s.Server)
		for i, pane := range panes {
			s.AwaitScreen(pane, fmt.Sprint("pane ", i))
		}
		must(t, m.Close(t.Context(), panes[3]))
		views, err := m.Look(t.Context(), panes)
		must(t, err)
		for i, view := range views {
			want := fmt.Sprint("present pane ", i)
			if i == 3 {
				want = "gone "
			}
			if got := string(view.Presence) + " " + strings.TrimSpace(view.Screen); got != want {
				t.Errorf("view %d = %q, want %q", i, got, want)
			}
		}
	})
}

func TestOpenSucceedsRightAfterTheLastPaneCloses(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		for range 5 {
			pane := s.Open(m, "cat")
			if got := s.Look(pane).Presence; got != mux.Present {
				t.Fatalf("a new pane is %s", got)
			}
			must(t, m.Close(t.Context(), pane))
		}
	})
}

func TestEndedAndClosedPanesAreGone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		bystander, ended, closed := s.Record(m), s.Open(m, "cat"), s.Open(m, "cat")
		process, err := proc.Find(closed.PID)
		must(t, err)
		must(t, m.Press(t.Context(), ended, sdk.KeyCtrlD))
		must(t, m.Close(t.Context(), closed))
		s.Await("the closed pane's process to end", func() bool { return process.ID.Life() == proc.Gone })
		for _, pane := range []mux.Pane{ended, closed, {}} {
			s.Await("the pane to go", func() bool { return s.Look(pane).Presence == mux.Gone })
			_, err := m.Find(t.Context(), pane.ID)
			wantError(t, "Find", err, mux.ErrGone)
			wantUntouchable(t, m, pane)
		}
		must(t, m.Submit(t.Context(), bystander.Pane, "only this"))
		bystander.Expect(muxtest.Pasted("only this"))
	})
}

func wantUntouchable(t *testing.T, m mux.Mux, pane mux.Pane) {
	t.Helper()
	wantError(t, "Submit", m.Submit(t.Context(), pane, "astray"), mux.ErrGone)
	wantError(t, "Press", m.Press(t.Context(), pane, sdk.KeyEnter), mux.ErrGone)
	_, err := m.Attach(t.Context(), pane, nil)
	wantError(t, "Attach", err, mux.ErrGone)
	must(t, m.Close(t.Context(), pane))
}

func TestPaneThatRunsAnotherProcessIsLeftAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		pane := s.Record(m)
		wantUntouchable(t, m, mux.Pane{ID: pane.ID, Terminal: pane.Terminal, PID: pane.PID + 1})
		must(t, m.Submit(t.Context(), pane.Pane, "only this"))
		pane.Expect(muxtest.Pasted("only this"))
	})
}

func TestPaneIDOfARestartedServerIsNoIdentity(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		old := s.Open(s.Start(), "cat")
		s.Stop()
		// herdr gives the id to a shell, and tmux to its next pane.
		m := s.Start()
		s.Open(m, "sh")
		heir, err := m.Find(t.Context(), old.ID)
		must(t, err)
		if view := s.Look(old); view != (mux.View{Presence: mux.Replaced}) {
			t.Errorf("view = %q, want a replaced pane", view)
		}
		wantUntouchable(t, m, old)
		must(t, m.Submit(t.Context(), heir, "echo still $((1+1))"))
		if view := s.AwaitScreen(heir, "still 2"); strings.Contains(view.Screen, "astray") {
			t.Errorf("the shell was typed into: %q", view.Screen)
		}
	})
}

func TestATmuxPanesStampChangesWithItsOutputAlone(t *testing.T) {
	t.Parallel()
	s := muxtest.New(t, mux.Tmux)
	m := s.Start()
	panes := []mux.Pane{s.Open(m, "cat"), s.Open(m, "cat"), {ID: "%99"}}
	stamps := func() []mux.Stamp {
		stamps, err := m.Stamps(t.Context(), panes)
		must(t, err)
		return stamps
	}
	before := stamps()
	s.Await("the stamp to change", func() bool {
		must(t, m.Press(t.Context(), panes[0], sdk.KeyEnter))
		return stamps()[0] != before[0]
	})
	if after := stamps(); after[1] != before[1] || after[1] == "" || after[2] != "" {
		t.Errorf("the stamps were %q, and are %q", before, after)
	}
}

func TestAttachShowsThePaneAndASmallTerminalShrinksIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *muxtest.Scratch) {
		m := s.Start()
		pane := s.Open(m, "sh", "-c",
			`echo the agent; while read -r _; do set -- $(stty size); echo "columns: $2"; done`)
		other := s.Open(m, "cat")
		viewed := func() []bool {
			viewed, err := m.Viewed(t.Context(), []mux.Pane{pane, other, {ID: "%99"}})
			must(t, err)
			return viewed
		}
		// herdr has one pane in focus even with nobody there.
		if got := viewed(); got[1] || got[2] || got[0] && s.Server.Kind == mux.Tmux {
			t.Errorf("with nobody attached, the panes are viewed: %v", got)
		}

		// The user's terminal is a pane of another server.
		desk := muxtest.New(t, mux.Tmux)
		deskMux := desk.Start()
		terminal := desk.Open(deskMux, "sh", "-c", `read -r _; . ./attach`)
		desk.Tmux("resize-window", "-t", terminal.ID, "-x", "44", "-y", "19")
		command, err := m.Attach(t.Context(), pane,
			append(s.FullEnviron(), "TERM=xterm", "HERDR_ENV=1", "TMUX="+desk.Server.Socket+",1,0"))
		must(t, err)
		script := "exec env -i '" + strings.Join(slices.Concat(command.Environ, command.Argv), "' '") + "'"
		must(t, os.WriteFile(filepath.Join(desk.Dir, "attach"), []byte(script), 0o600))
		must(t, deskMux.Press(t.Context(), terminal, sdk.KeyEnter))

		s.Await("the pane to show in the terminal", func() bool {
			return strings.Contains(ansi.Strip(desk.Look(terminal).Screen), "the agent")
		})
		if got := viewed(); !slices.Equal(got, []bool{true, false, false}) {
			t.Errorf("with a person at the first, the panes are viewed: %v", got)
		}
		s.Await("the pane to shrink", func() bool {
			must(t, deskMux.Press(t.Context(), terminal, sdk.KeyEnter))
			return strings.Contains(s.Look(pane).Screen, "columns: 44")
		})
		must(t, m.Notify(t.Context(), "job", awkward))
	})
}
