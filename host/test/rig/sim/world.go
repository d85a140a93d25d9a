// Package sim runs mam's own parts inside a [synctest] bubble, where hours pass at once and in a fixed order.
// The registry, the mailboxes, git and the user's commands are real. Only what would keep the bubble's clock
// from moving is played: the bells, the panes with their agents, and the supervisor's process.
//
// The clock stands still while a real command runs, so a test of one that has to be cut short is a scenario.
package sim

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/supervisor"
)

// Patience bounds every wait, on the bubble's clock.
const Patience = 5 * time.Minute

// World is one machine. Nothing in it outlives the test.
type World struct {
	T *testing.T
	// Workspace is a folder with a path that is hard to quote. Environ is what git and the user's commands get.
	Workspace string
	Environ   []string
	// Terms are what [World.Request] gives a job. They are short, since a simulated second still costs some queries.
	Terms job.Terms
	Log   hclog.Logger

	Registry   *registry.Registry
	Panes      *Panes
	Jobs       *dispatch.Dispatcher
	Sessions   *launch.Launcher
	Supervisor *Supervisor
	Waiter     supervisor.Waiter

	clock *clock
	log   lockedBuffer
}

// Run runs a test in a bubble with a new world, in parallel with other tests.
func Run(t *testing.T, test func(t *testing.T, w *World)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, New(t)) })
}

// New makes a world, inside a bubble.
func New(t *testing.T) *World {
	w := &World{T: t, clock: newClock()}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	w.Must(err)
	w.Workspace = filepath.Join(dir, `it's a "작업" $dir`)
	w.Must(os.Mkdir(w.Workspace, 0o700))
	w.Environ = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	// A command's warden is a copy of the test, whose race detector would linger for a second.
	w.Environ = append(w.Environ, "GORACE=atexit_sleep_ms=0")
	w.Terms = job.Terms{
		Budget: time.Minute, Idle: 20 * time.Second, Queue: time.Minute, Grace: 5 * time.Second, ChildWait: time.Minute,
		ExtendMax: 2, ExtendCap: time.Minute, LimitWait: 2 * time.Minute, LimitResume: 5 * time.Second,
		Stall: stall.Settings{IdleAfter: 10 * time.Second, LostAfter: 10 * time.Second, RetryAfter: 5 * time.Second},
	}
	w.Log = hclog.New(&hclog.LoggerOptions{Output: &w.log, Level: hclog.Warn})
	around := registry.Surroundings{Now: w.clock.now, Bells: &bells{}}
	w.Registry, err = registry.OpenIn(t.Context(), filepath.Join(dir, "state"), around)
	w.Must(err)
	w.Panes = newPanes(w.Registry)
	w.Jobs = dispatch.New(dispatch.Options{
		Registry: w.Registry, Panes: w.Panes, Log: w.Log, Mam: mam, Environ: w.Environ,
	})
	w.Sessions = &launch.Launcher{
		Registry: w.Registry, Panes: w.Panes, Abandon: w.Jobs.Abandon, Log: w.Log, Mam: mam, Caller: w.Environ,
	}
	w.Supervisor = newSupervisor(w)
	w.Waiter = supervisor.Waiter{Starter: w.Supervisor, Registry: w.Registry, Jobs: w.Jobs, Log: w.Log}
	t.Cleanup(w.cleanUp)
	return w
}

// mam is the program that briefs name. Nothing here runs it.
const mam = "/opt/mam"

func (w *World) cleanUp() {
	w.Supervisor.Kill()
	w.Panes.close()
	w.Must(w.Registry.Close())
	if w.T.Failed() {
		w.T.Logf("mam's log:\n%s", w.Logged())
	}
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Pass lets some time pass, and returns when everything has come to rest.
func (w *World) Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Await lets time pass until done comes true, and fails the test if it does not.
func (w *World) Await(what string, done func() bool) {
	w.T.Helper()
	for began, step := time.Now(), time.Duration(0); ; step = min(2*step+10*time.Millisecond, 250*time.Millisecond) {
		w.Pass(step)
		if done() {
			return
		}
		if time.Since(began) > Patience {
			w.T.Fatalf("waited %s for %s", Patience, what)
		}
	}
}

// Suspend puts the machine to sleep for some time, in which no supervisor runs. Its agents must be at rest.
func (w *World) Suspend(d time.Duration) {
	w.Supervisor.Kill()
	time.Sleep(d)
	w.clock.slept.Add(int64(d))
}

// Logged returns the warnings and errors that mam's parts have logged.
func (w *World) Logged() string { return w.log.String() }

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
