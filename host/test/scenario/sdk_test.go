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

	const idle, misnamed = "testdata/screens/idle-saved.ansi", "testdata/screens/working-misnamed.ansi"
	w.OK("peek", "probe", "--save", idle)
	saved := w.Read(idle)
	if !strings.Contains(saved, "\x1b[2mType a message") {
		t.Errorf("the placeholder is not dim in %q", saved)
	}
	w.Write(misnamed, saved)
	w.Do("probe", "@say hello").Exits(0, "hello")
	w.Run("peek", "probe", "--save", idle).Exits(1, "exists already")
	if w.Read(idle) != saved {
		t.Error("the saved screen was overwritten")
	}

	// Go does not link the test again if it finds it current at the path of -o.
	out, _ := goIn(t, project, "test", "-vet=off", "-v", "-o", filepath.Join(rig.Root, ".cache/new-adapter.test"), ".")
	for _, want := range []string{
		"PASS: TestConformance/live-pid", "PASS: TestScreens/idle-saved.ansi",
		"FAIL: TestScreens/working-misnamed.ansi",
	} {
		// The misnamed screen and its parent are the only failures.
		if !strings.Contains(out, want) || strings.Count(out, "--- FAIL") != 2 {
			t.Fatalf("want %q, and no other screen or check to fail:\n%s", want, out)
		}
	}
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
