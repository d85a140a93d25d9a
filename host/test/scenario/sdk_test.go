package scenario

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk/adaptertest"
)

// goIn runs Go with this user's caches and no network. With -trimpath, what it compiles in one
// scratch folder serves the next.
func goIn(t *testing.T, folder string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	cmd.Env = append(cmd.Env, "GOFLAGS=-mod=readonly -buildvcs=false -trimpath -ldflags=-s")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestACloneOfANewAdapterPassesItsTestsAndRunsAJob(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("plugin", "new", "my-agent")
	w.Run("plugin", "new", "my-agent").Exits(1, "exists already")
	w.Run("plugin", "new", "../up", "other").Exits(1, "cannot name an adapter")
	project := filepath.Join(w.Dir, "clone")
	const clone = `cd my-agent-adapter; git init -q; git add .
		git -c user.name=test -c user.email=test@example.com commit -qm Start; git clone -q . "$0"`
	w.Spawn("sh", "-ec", clone, project).Result().Exits(0)
	// Unlike go build, go run keeps the linked program in its cache.
	plugin := filepath.Join(w.Dir, "mam-plugin-my-agent")
	if out, err := goIn(t, project, "run", "-exec", "cp", "./mam-plugin-my-agent", plugin); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w = w.In(project).With("PATH=" + rig.Bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
	w.OK("plugin", "install", plugin, "--yes")
	w.OK("create", "probe", "--agent", "my-agent")

	w.Run("explain", "probe", "--save", "testdata/screens").Exits(0, "idle-1.ansi")
	w.OK("explain", "probe", "--save", "testdata/screens", "--as", "blocked")
	w.Do("probe", "@say hello").Exits(0, "hello")
	w.OK("stop", "probe")
	w.Run("resume", "probe").Exits(1, "no ResumeArgs")

	// With no network it may fail for want of a module, but it must not for want of a sum.
	if out, _ := goIn(t, project, "doc", "mam.local/mam/sdk/basic"); strings.Contains(out, "go.sum") {
		t.Error(out)
	}
	// Go does not link the test again if it finds it current at the path of -o.
	out, _ := goIn(t, project, "test", "-vet=off", "-v", "-o", filepath.Join(rig.Root, ".cache/new-adapter.test"), ".")
	for _, want := range []string{
		"PASS: TestConformance/launch", "screens/blocked-1.ansi is taken as idle", "Change the method Observe",
	} {
		// The misnamed screen's check and its parent are the only failures.
		if !strings.Contains(out, want) || strings.Count(out, "--- FAIL") != 2 || strings.Contains(out, "idle-1") {
			t.Fatalf("want %q, and no other screen or check to fail:\n%s", want, out)
		}
	}

	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = test\nemail = test@example.invalid\n")
	w.OK("task", "add", "One", "--goal", "@sh test -f one || touch one\n@say [VERDICT: PASS]")
	w.Run("task", "run", "--agent", "my-agent", "--reviewer", "my-agent", "--no-gate", "--permissions", "auto").
		Exits(0, "1 merged")
}

func TestPluginTestExits1WhenACheckFails(t *testing.T) {
	w := rig.OnTmux(t)
	example, opencode := filepath.Join(rig.Bin, "mam-plugin-example"), filepath.Join(rig.Bin, "mam-plugin-opencode")
	fixture := filepath.Join(rig.Root, "plugins/opencode/testdata/conformance")
	w.Run("plugin", "test", opencode, "--fixture", fixture).Exits(0, "passed   purge-whole", " 0 failed")
	w.Run("plugin", "test", example, "--fixture", "missing").Exits(1, "load the fixture in missing")

	w.Write("fixture/conversation/home/elsewhere/{{id}}.jsonl", "{}")
	failed := w.Run("plugin", "test", example, "--fixture", "fixture", "--json").Exits(1)
	results := rig.Decode[[]adaptertest.Result](failed)
	missed := func(r adaptertest.Result) bool { return r.Name == "stored" && r.Status == adaptertest.Failed }
	if !slices.ContainsFunc(results, missed) {
		t.Errorf("an adapter that misses its conversations got %+v", results)
	}
}
