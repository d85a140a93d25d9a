// Package rig runs the real mam programs for tests, each test in a world of its
// own: a scratch home, registry, workspace and multiplexer server.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"mam.local/mam/host/test/rig/programs"
)

// Main sets these.
var (
	// Bin is the folder that holds mam and its plugins.
	Bin string
	// Root is the checkout.
	Root string
)

// Thrifty makes each command of a test run on one core, and collect its garbage seldom. That saves a suite of
// many short commands a sixth of its time. Set it before Main. It does not apply to a benchmark.
var Thrifty bool

// Main builds the programs, runs the tests and removes the programs. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "mam-bin")
	if err == nil {
		err = build(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func build(dir string) (err error) {
	Root, err = programs.Root()
	if err != nil {
		return err
	}
	Bin, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	mains, _ := filepath.Glob(filepath.Join(Root, "plugins/*/mam-plugin-*"))
	mains = append(mains, "./host/cmd/mam", "./sdk/example/mam-plugin-example")
	if err := programs.Plain.Install(Bin, mains...); err != nil {
		return err
	}
	return programs.Light.Install(Bin, "./host/cmd/mam-report", "./sdk/example/mam-example-agent")
}

var buildRacing = sync.OnceValue(func() error { return programs.Racing.Install(Bin, "./host/cmd/mam") })

// DetectRaces makes the world run a mam with the race detector, on every core.
// Such a mam starts many times slower, so it is for tests that make it do much at once.
func (w *World) DetectRaces() {
	w.T.Helper()
	w.Must(buildRacing())
	w.Mam = filepath.Join(Bin, "mam"+programs.Racing.Suffix)
	w.Environ = slices.Concat(w.Environ, []string{"GOMAXPROCS="})
}

// Path is a PATH that has tmux itself, and the system's programs.
func Path() string {
	tmux, _ := exec.LookPath("tmux")
	return filepath.Dir(tmux) + ":/usr/bin:/bin"
}
