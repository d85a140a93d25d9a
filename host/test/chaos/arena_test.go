//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/muxtest"
)

const seatsPerServer = 4

// arena is one registry and workspace, with sessions on both multiplexers.
type arena struct {
	*rig.World
	seed  uint64
	seats []*seat
	// servers holds the world as seen by a caller of each multiplexer.
	servers map[mux.Kind]*rig.World
	// shellInput is the file that gets whatever is typed into a shell of herdr's.
	shellInput string
	// accounts are the files by which the agents' accounts are spoilt.
	accounts []string
	// lull, while it is locked, holds off every strike at a process.
	lull              sync.RWMutex
	steps             chan struct{}
	faults, incidents tally
}

// seat is a session that is resumed whenever it is found dead.
type seat struct {
	name string
	w    *rig.World
	dead chan struct{}
}

func newArena(t testing.TB, seed uint64) *arena {
	herdr := muxtest.New(t, mux.Herdr)
	t.Logf("herdr is the stand-in: %t", herdr.StandIn)
	w := rig.New(t, mux.Tmux).With("MAM_WAIT_GRACE_S=2")
	w.CommandLimit = 2 * time.Minute
	onHerdr := w.With(herdr.Environ...).With("PATH=" + herdr.BinDir + ":/usr/bin:/bin")
	onHerdr.Mux = herdr
	a := &arena{
		World: w, seed: seed, servers: map[mux.Kind]*rig.World{mux.Tmux: w, mux.Herdr: onHerdr},
		shellInput: filepath.Join(w.Dir, "shell-input"), steps: make(chan struct{}, 16),
	}
	a.recordShells(herdr)
	for _, kind := range muxtest.Kinds {
		for range seatsPerServer {
			a.seats = append(a.seats, &seat{
				name: a.servers[kind].Create(), w: a.servers[kind], dead: make(chan struct{}, 1),
			})
		}
	}
	// mam refuses to resume a session that it has typed into and that has no conversation, so each gets one.
	for _, s := range a.seats {
		a.Do(s.name, "@say hello").Exits(0)
	}
	a.proveShellsAreRecorded(herdr)
	return a
}

// recordShells gives herdr a shell that only writes down its input.
func (a *arena) recordShells(herdr *muxtest.Scratch) {
	shell := filepath.Join(a.Dir, "shell")
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = -c ] && exec /bin/sh \"$@\"\nstty -icanon\nexec cat >>%s\n",
		text.Quote(a.shellInput))
	a.Must(os.WriteFile(shell, []byte(script), 0o700))
	a.Write(herdr.Server.Program, strings.Replace(a.Read(herdr.Server.Program), "SHELL=/bin/sh",
		"SHELL="+text.Quote(shell), 1))
}

func (a *arena) proveShellsAreRecorded(herdr *muxtest.Scratch) {
	var created struct {
		Result struct {
			Pane struct {
				ID string `json:"pane_id"`
			} `json:"root_pane"`
		}
	}
	a.Must(json.Unmarshal([]byte(herdr.Herdr("workspace.create", fmt.Sprintf(`{"cwd":%q}`, a.Dir))), &created))
	herdr.Herdr("pane.send_input",
		fmt.Sprintf(`{"pane_id":%q,"text":"canary","keys":["Enter"]}`, created.Result.Pane.ID))
	a.Await("a line typed into a shell to be recorded", func() bool { return a.Read(a.shellInput) == "canary\n" })
	a.Write(a.shellInput, "")
}

// dice returns a stream of the seed's that depends on nothing but its name.
func (a *arena) dice(name string) *rand.Rand {
	hash := fnv.New64()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(a.seed, hash.Sum64()))
}

// step notes a piece of work.
// Faults keep pace with these, so that a slow machine meets as many for each job as a fast one.
func (a *arena) step() { offer(a.steps) }

func offer(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (a *arena) keepResumed(ctx context.Context, s *seat) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.dead:
		}
		switch r := s.w.Run("resume", s.name); {
		case r.Code != 0:
			a.noteFailure("resume", r)
		case !strings.Contains(r.Stderr, "already running"):
			a.incidents.add("resumed")
		}
	}
}

// killed is the code of a command that a signal ended.
const killed = -1

var (
	inexcusable = regexp.MustCompile(`panic:|registry\.db|no longer stored`)
	particulars = regexp.MustCompile(`/\S+|\S*\d\S*`)
)

// noteFailure counts a command that failed.
// A fault excuses that, unless mam crashed, or lost the registry or a conversation.
func (a *arena) noteFailure(command string, r rig.Result) {
	if r.Code == killed {
		return
	}
	if inexcusable.MatchString(r.Stderr) {
		a.T.Errorf("%s", r)
	}
	a.incidents.add(command + ": " + text.Line(particulars.ReplaceAllString(r.Stderr, "_"), 170))
}

func (a *arena) stopSessions() {
	for _, s := range a.seats {
		if r := s.w.Run("stop", s.name); r.Code != 0 {
			a.T.Errorf("a session cannot be stopped: %s", r)
		}
	}
}
