//go:build e2e

// Package e2e drives the real agent CLIs through mam, with only the model scripted. Run it with `make e2e`.
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/muxtest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// world is a rig's world in which the real agents reach a scripted model, and nothing else.
type world struct {
	*rig.World
	model *model.Server
}

func newWorld(t *testing.T, kind mux.Kind) *world {
	t.Helper()
	agents := os.Getenv("E2E_AGENTS")
	if agents == "" {
		t.Fatal("E2E_AGENTS does not name the folder of the agent CLIs: run `make e2e`")
	}
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	w := &world{World: rig.New(t, kind), model: model.Start(t)}
	// Only node is taken from its folder, which may hold the machine's own agents too.
	bin := w.Mkdir(w.Dir, "bin")
	w.Must(os.Symlink(node, filepath.Join(bin, "node")))
	w.World = w.With(
		"PATH="+w.Mux.BinDir+":"+filepath.Join(agents, "node_modules/.bin")+":"+bin+":/usr/bin:/bin",
		"XDG_RUNTIME_DIR="+w.Mkdir(w.Dir, "run"), "DO_NOT_TRACK=1", "SHELL=/bin/bash",
		// Whatever an agent looks up besides its model fails on loopback.
		"HTTPS_PROXY="+w.model.URL, "NO_PROXY=127.0.0.1,localhost",
	)
	return w
}

// onEach runs a test on tmux and on herdr.
func onEach(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for _, kind := range muxtest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, kind)
			if w.Mux.StandIn {
				t.Log("herdr is not on PATH, so this runs on its stand-in")
			}
			test(t, w)
		})
	}
}

func onTmux(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, mux.Tmux)
}
