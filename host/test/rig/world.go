package rig

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/test/rig/muxtest"
)

// Patience bounds a wait, generously enough for a loaded machine.
const Patience = 45 * time.Second

// stateFolder is where mam keeps its state, below a home.
const stateFolder = ".local/state/mam"

// World is where one test runs mam. Nothing in it outlives the test.
type World struct {
	T   testing.TB
	Mux *muxtest.Scratch
	// Dir holds Home, Temp, State and Folder, which is where commands run.
	Dir, Home, Temp, State, Folder string
	// Mam is the program that commands run.
	Mam string
	// CommandLimit is how long a command may run before it is killed. One such as a worker lasts through many waits.
	CommandLimit time.Duration
	// AwaitLimit is how long [World.Await] waits.
	AwaitLimit time.Duration
	// Environ is a command's whole environment. A later entry overrides an earlier one.
	Environ []string

	remembered *sync.Once
}

// New makes a world. Its workspace has a path that is hard to quote.
func New(t testing.TB, kind mux.Kind) *World {
	t.Helper()
	scratch := muxtest.New(t, kind)
	w := &World{
		T: t, Mux: scratch, Dir: filepath.Join(scratch.Dir, "w"), Mam: filepath.Join(Bin, "mam"),
		CommandLimit: 4 * Patience, AwaitLimit: Patience, remembered: new(sync.Once),
	}
	w.Home, w.Temp = w.Mkdir(w.Dir, "home"), w.Mkdir(w.Dir, "tmp")
	w.Folder, w.State = w.Mkdir(w.Dir, `it's a "작업" $dir`), filepath.Join(w.Home, stateFolder)
	w.Environ = slices.Concat(scratch.Environ, []string{
		"HOME=" + w.Home, "TMPDIR=" + w.Temp, "MAM_SYSTEM_TEMP=" + w.Temp, "LANG=C.UTF-8", "TERM=xterm-256color",
		"PATH=" + scratch.BinDir + ":/usr/bin:/bin", "GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"MAM_KEEP_AWAKE=0",
	})
	if _, test := t.(*testing.T); test && Thrifty {
		w.Environ = append(w.Environ, "GOMAXPROCS=1", "GOGC=400")
	}
	w.StandInForInhibitor(`echo $$ >> "$HOME/inhibitors"; for last; do :; done; exec "$last"`)
	t.Cleanup(w.cleanUp)
	t.Cleanup(w.logScreens)
	return w
}

// StandInForInhibitor puts a script on PATH in place of what keeps the machine awake, which no test may reach.
// The first one runs its last argument, as they do, and adds its pid to the file inhibitors in the home.
func (w *World) StandInForInhibitor(script string) {
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		w.Must(os.WriteFile(filepath.Join(w.Mux.BinDir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
}

// OnEach runs a test once on each multiplexer, in parallel with the others.
func OnEach(t *testing.T, test func(t *testing.T, w *World)) {
	t.Parallel()
	for _, kind := range muxtest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, kind))
		})
	}
}

// OnTmux returns a world for a test that does not depend on the multiplexer, and makes that test parallel.
func OnTmux(t *testing.T) *World {
	t.Parallel()
	return New(t, mux.Tmux)
}

// With returns the same world, as seen by a caller with more variables.
func (w *World) With(variables ...string) *World {
	other := *w
	other.Environ = slices.Concat(w.Environ, variables)
	return &other
}

// In returns the same world, as seen from another folder.
func (w *World) In(folder string) *World {
	other := *w
	other.Folder = folder
	return &other
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Mkdir makes a folder and returns its path.
func (w *World) Mkdir(parts ...string) string {
	w.T.Helper()
	path := filepath.Join(parts...)
	w.Must(os.MkdirAll(path, 0o700))
	return path
}

// Write writes a file, with a relative path in the workspace, and returns its path.
func (w *World) Write(path, content string) string {
	w.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Folder, path)
	}
	w.Mkdir(filepath.Dir(path))
	w.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Read returns a file's content, with a relative path from the workspace, or nothing if it is missing.
func (w *World) Read(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Folder, path)
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// Configure writes the user's config file.
func (w *World) Configure(yaml string) {
	w.Write(filepath.Join(w.Home, ".config/mam/config.yaml"), yaml)
}

// Await fails the test unless done comes true in time.
func (w *World) Await(what string, done func() bool) {
	w.T.Helper()
	// A question that runs mam would otherwise take a whole core from what it waits for.
	sparingly := func() bool {
		asked := time.Now()
		if done() {
			return true
		}
		time.Sleep(min(2*time.Since(asked), 100*time.Millisecond))
		return false
	}
	// The last answer was given before a pause, which a stalled machine may have drawn out.
	if !proc.Poll(w.T.Context(), w.AwaitLimit, sparingly) && !done() {
		w.T.Fatalf("waited %s for %s", w.AwaitLimit, what)
	}
}

// Supervisor returns the running supervisor, or the zero ID.
func (w *World) Supervisor() proc.ID {
	holder, _, _ := supervisor.Find(w.State)
	return holder.ID
}

// EndForGood ends the supervisor or a run along with its watchdog, so that only a command brings it back.
func (w *World) EndForGood(id proc.ID) {
	proc.End(w.T.Context(), 0, id.WithWatchdog()...)
}

// Running returns this world's processes that run one of mam's hidden commands.
func (w *World) Running(command string) []proc.ID {
	w.T.Helper()
	return slices.DeleteFunc(w.Processes(), func(id proc.ID) bool {
		// Until it has become another program, a child looks like its parent, but leads no group.
		argv := id.Argv()
		return len(argv) < 2 || argv[1] != command || !id.Inspect().Leader()
	})
}

// KillAll ends every process of the world at once, as a power cut does.
func (w *World) KillAll() {
	w.T.Helper()
	w.Await("every process to end", func() bool { return !w.killAll() })
}

// killAll freezes them first, so that none acts on another's death. It reports whether there were any.
func (w *World) killAll() bool {
	all := w.Processes()
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, id := range all {
			id.Signal(signal)
		}
	}
	proc.Await(context.Background(), Patience, all...)
	return len(all) > 0
}

// Processes returns the live processes that were started with this world's home.
func (w *World) Processes() []proc.ID {
	w.T.Helper()
	table, err := proc.Scan()
	w.Must(err)
	return table.Bearing("HOME=" + w.Home)
}

// logScreens shows what the panes held when a test failed, which nothing else keeps.
func (w *World) logScreens() {
	if !w.T.Failed() {
		return
	}
	var sessions []view.Session
	_ = json.Unmarshal([]byte(w.Run("--json", "status", "-A").Stdout), &sessions) // mam may be what is broken
	for _, s := range sessions {
		if s.Status == session.Stopped {
			continue
		}
		w.T.Logf("the screen of %s, which is %s:\n%s", s.Name, s.State,
			w.Run("--workspace", s.Workspace, "peek", string(s.Name)).Stdout)
	}
}

func (w *World) cleanUp() {
	// One may have started another since they were listed.
	proc.Poll(context.Background(), Patience, func() bool { return !w.killAll() })
	log := w.Read(filepath.Join(w.State, supervisor.LogFile))
	runs, _ := filepath.Glob(filepath.Join(w.State, "backlogs", "*", backlog.LogFile))
	for _, run := range runs {
		log += w.Read(run)
	}
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic:") {
		w.T.Error("the supervisor or a run had a race or a panic")
	}
	if w.T.Failed() && log != "" {
		w.T.Logf("the logs of the supervisor and the runs:\n%s", log)
	}
}
