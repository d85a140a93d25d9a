// Package scenario tests mam as its users run it: the real programs, a real
// multiplexer and the example agent.
package scenario

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/test/rig"
)

func TestMain(m *testing.M) {
	rig.Thrifty = true
	rig.Main(m)
}

// TestTranscripts runs the files in testdata, which read as a person's terminal would.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, mux.Tmux)
			testscript.Run(t, testscript.Params{
				Files: []string{file},
				Setup: func(env *testscript.Env) error {
					for _, entry := range w.Environ {
						name, value, _ := strings.Cut(entry, "=")
						env.Setenv(name, value)
					}
					env.Setenv("PATH", rig.Bin+":"+env.Getenv("PATH"))
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "keep": keep},
			})
		})
	}
}

// exits CODE PROGRAM ARGS... runs a program that must exit with a code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", append([]string{
		"-c", `want=$1; shift; "$@"; got=$?; [ $got = $want ] || { echo "exit $got" >&2; exit 1; }`, "sh",
	}, args...)...))
}

// keep NAME puts the last command's output in a variable.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// transcript returns all that was submitted to the example agent in any conversation.
func transcript(w *rig.World) string {
	files, _ := filepath.Glob(filepath.Join(w.Home, ".mam-example/conversations/*"))
	var all strings.Builder
	for _, file := range files {
		all.WriteString(w.Read(file))
	}
	return all.String()
}

// pointersTyped counts how often a job was handed to the example agent.
func pointersTyped(w *rig.World, id string) int {
	return strings.Count(transcript(w), "Job "+id+" from mam: read")
}
