// Package rig runs the real mam programs for tests, each test in a world of its
// own: a scratch home, registry, workspace and multiplexer server.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Main sets these.
var (
	// Bin is the folder that holds mam and its plugins.
	Bin string
	// Root is the checkout.
	Root string
)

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

func build(dir string) error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	Root = filepath.Dir(strings.TrimSpace(string(module)))
	Bin, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	plugins, _ := filepath.Glob(filepath.Join(Root, "plugins/*/mam-plugin-*"))
	if err := goBuild(Bin+"/", append(plugins, "./host/cmd/mam", "./sdk/example/mam-plugin-example")...); err != nil {
		return err
	}
	return goBuild(Bin+"/", "-tags=noserve", "./host/cmd/mam-report", "./sdk/example/mam-example-agent")
}

func goBuild(output string, what ...string) error {
	cmd := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", output}, what)...)
	cmd.Dir = Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

var buildRacing = sync.OnceValue(func() error {
	return goBuild(filepath.Join(Bin, "mam-race"), "-race", "./host/cmd/mam")
})

// DetectRaces makes the world run a mam with the race detector, if the tests have it.
// Such a mam starts many times slower, so it is for tests that make it do much at once.
func (w *World) DetectRaces() {
	w.T.Helper()
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		w.Must(buildRacing())
		w.Mam = filepath.Join(Bin, "mam-race")
	}
}

// Path is a PATH that has tmux itself, and the system's programs.
func Path() string {
	tmux, _ := exec.LookPath("tmux")
	return filepath.Dir(tmux) + ":/usr/bin:/bin"
}
