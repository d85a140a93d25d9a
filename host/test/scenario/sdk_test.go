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

// goIn runs Go with this user's caches and no network.
func goIn(t *testing.T, folder string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=readonly -buildvcs=false")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestACloneOfANewAdapterPassesItsTestsAndRunsAJob(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("plugin", "new", "my-agent")
	project := filepath.Join(w.Dir, "clone")
	w.Spawn("sh", "-ec",
		`cd my-agent-adapter; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm Start; git clone -q . "$0"`,
		project).Result().Exits(0)
	if out, err := goIn(t, project, "build", "-ldflags=-s", "-o", "bin/", "./mam-plugin-my-agent"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w = w.In(project).With("PATH=" + rig.Bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
	w.OK("plugin", "install", "bin/mam-plugin-my-agent", "--yes")
	w.OK("create", "probe", "--agent", "my-agent")
	w.OK("peek", "probe", "--save", "testdata/screens/idle-saved.ansi")
	w.OK("peek", "probe", "--save", "testdata/screens/working-misnamed.ansi")
	w.Do("probe", "@say hello").Exits(0, "hello")

	out, _ := goIn(t, project, "test", "-vet=off", "-ldflags=-s", "-v", ".")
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

func TestANewAdapterOverwritesNothing(t *testing.T) {
	w := rig.OnTmux(t)
	w.Write("acme-adapter/go.mod", "mine")
	w.Run("plugin", "new", "acme").Exits(1, "exists already")
	for _, name := range []string{"", "../up", "Acme", "two words", "acme-", strings.Repeat("a", 33)} {
		w.Run("plugin", "new", name, "other").Exits(1, "cannot name an adapter")
	}
	if entries, _ := os.ReadDir(w.Folder); len(entries) != 1 || w.Read("acme-adapter/go.mod") != "mine" {
		t.Errorf("the folder has changed: %v", entries)
	}
}

func TestPeekSavesStylesAndOverwritesNothing(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.OK("peek", name, "--save", "idle.ansi")
	if saved := w.Read("idle.ansi"); !strings.Contains(saved, "\x1b[2mType a message") {
		t.Errorf("the placeholder is not dim in %q", saved)
	}
	w.Write("notes", "mine")
	w.Run("peek", name, "--save", "notes").Exits(1, "exists already")
	if w.Read("notes") != "mine" {
		t.Error("the file was overwritten")
	}
}

func TestPluginTestExits1WhenACheckFails(t *testing.T) {
	w := rig.OnTmux(t)
	example, opencode := filepath.Join(rig.Bin, "mam-plugin-example"), filepath.Join(rig.Bin, "mam-plugin-opencode")
	w.OK("plugin", "test", opencode, "--fixture", filepath.Join(rig.Root, "plugins/opencode/testdata/conformance")).
		Exits(0, "passed   purge-whole", " 0 failed")
	w.Run("plugin", "test", example, "--fixture", "missing").Exits(1, "load the fixture in missing")

	w.Write("fixture/conversation/home/elsewhere/{{id}}.jsonl", "{}")
	results := rig.Decode[[]adaptertest.Result](w.Run("plugin", "test", example, "--fixture", "fixture", "--json").
		Exits(1))
	if !slices.ContainsFunc(results, func(r adaptertest.Result) bool {
		return r.Name == "stored" && r.Status == adaptertest.Failed
	}) {
		t.Errorf("an adapter that misses its conversations got %+v", results)
	}
}
