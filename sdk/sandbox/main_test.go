package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary is also the misbehaving plugin: given a probe's name, it runs
// that against the scene in $SCENE and prints how it went.
func TestMain(m *testing.M) {
	Main()
	if name := os.Getenv("PROBE"); name != "" {
		outcome := "allowed"
		if err := probes[name](scene(os.Getenv("SCENE"))); err != nil {
			outcome = "denied: " + err.Error()
		}
		fmt.Print(outcome)
		syscall.Exit(0) // os.Exit would wait a second for the race detector.
	}
	os.Exit(m.Run())
}

var probes = map[string]func(scene) error{}

// scene is a folder with all that a probe may aim at.
type scene string

func (s scene) path(name string) string { return filepath.Join(string(s), name) }

func newScene(t *testing.T) scene {
	t.Helper()
	dir := must(os.MkdirTemp("/tmp", "scene")) // Short enough for a socket.
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := scene(must(filepath.EvalSymlinks(dir)))
	for _, folder := range []string{"root", "outside", "sockets"} {
		check(os.Mkdir(s.path(folder), 0o700))
		check(os.WriteFile(s.path(folder+"/file"), []byte("kept"), 0o600))
	}
	check(os.Symlink("../outside/file", s.path("root/link")))
	return s
}

func (s scene) command(probe string) Command {
	return Command{
		Policy: Policy{
			Binary: must(os.Executable()), SocketDir: s.path("sockets"),
			Roots: []string{s.path("root"), s.path("missing")},
		},
		Env: []string{"PROBE=" + probe, "SCENE=" + string(s)},
	}
}

func sandboxed(t *testing.T, c Command) (string, Level) {
	t.Helper()
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	p, err := Start(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	select {
	case <-p.Done():
	case <-time.After(time.Minute):
		t.Fatal("the probe never ended")
	}
	return out.String(), p.Level
}

func control(t *testing.T, c Command) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), c.Binary)
	cmd.Env = c.Env
	if out, err := cmd.CombinedOutput(); string(out) != "allowed" {
		t.Fatalf("without the sandbox: %s, %v", out, err)
	}
}

func wantOutcome(t *testing.T, c Command, want string) {
	t.Helper()
	out, level := sandboxed(t, c)
	if !level.Full() {
		t.Skipf("the sandbox here is %s", level)
	}
	if !strings.HasPrefix(out, want) {
		t.Fatalf("in the sandbox: %q, want %s", out, want)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }
