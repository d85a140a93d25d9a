package adapter

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// Run under a plugin's name, the test binary is that plugin.
func TestMain(m *testing.M) {
	sandbox.Main()
	switch name, isPlugin := strings.CutPrefix(filepath.Base(os.Args[0]), client.Prefix); {
	case !isPlugin:
		os.Exit(m.Run())
	case name != "broken":
		sdk.Serve(witness{name: name})
	}
}

// witness puts its pid in its answers, to show which process gave them.
type witness struct {
	sdk.Adapter
	name string
}

func (w witness) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name: w.name, Version: strconv.Itoa(os.Getpid()), Executable: "agent",
		Capabilities: []sdk.Capability{sdk.CanPurge},
		Roots: []sdk.Root{
			{Name: "data", Templates: []string{"${AGENT_HOME}"}, Erasable: true},
			{Name: "scratch", Templates: []string{"${SYSTEM_TEMP}/agent"}},
		},
		Markers: []string{"SHARED", strings.ToUpper(w.name) + "_*"},
	}, nil
}

func (witness) Verify(_ context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	_, err := os.ReadFile(filepath.Join(home.Roots["data"], string(req.ID)))
	return sdk.Verification{Exists: err == nil, Folder: strconv.Itoa(os.Getpid())}, nil
}

func (witness) Purge(_ context.Context, home sdk.Home, _ sdk.ConversationRequest) (sdk.PurgePlan, error) {
	return sdk.PurgePlan{Steps: []sdk.Step{{Root: sdk.RootName(home.Options["root"]), Path: "record"}}}, nil
}

func install(t testing.TB, names ...string) Options {
	dir := t.TempDir()
	for _, name := range names {
		check(os.Symlink(must(os.Executable()), filepath.Join(dir, client.Prefix+name)))
	}
	return Options{Dirs: []string{dir}, CacheDir: filepath.Join(t.TempDir(), "cache"), SystemTemp: t.TempDir()}
}

func newPool(t *testing.T, options Options) *Pool {
	p := NewPool(options)
	t.Cleanup(p.Close)
	return p
}

func at(home string) Target {
	return Target{Plugin: "one", Vars: map[string]string{"AGENT_HOME": home}}
}

func pidOf(t testing.TB, a *Agent) int {
	return must(strconv.Atoi(must(a.Verify(t.Context(), sdk.VerifyRequest{})).Folder))
}

func TestPluginsAreFoundInOrderAndOnlyWhereAsked(t *testing.T) {
	first, second, stray := install(t, "two", "two.bak").Dirs[0], install(t, "one", "two").Dirs[0],
		install(t, "stray").Dirs[0]
	check(os.WriteFile(filepath.Join(first, client.Prefix+"one"), nil, 0o600))
	t.Chdir(stray)
	t.Setenv("PATH", stray)
	p := newPool(t, Options{Dirs: []string{"", ".", first + "/missing", first, second}})
	want := []Plugin{{Name: "one", Path: second + "/mam-plugin-one"}, {Name: "two", Path: first + "/mam-plugin-two"}}
	if got := p.Plugins(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	for _, name := range []string{"stray", "", "x/../mam-plugin-two"} {
		if _, err := p.Find(name); err == nil || !strings.Contains(err.Error(), "choose from one, two") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestADescriptionIsCachedAndADamagedCacheCostsNothing(t *testing.T) {
	t.Parallel()
	options := install(t, "one")
	asker := func() string { return must(newPool(t, options).Describe(t.Context(), "one")).Version }
	first := asker()
	if asker() != first {
		t.Error("a second command started a process")
	}
	check(os.WriteFile(must(filepath.Glob(options.CacheDir + "/*"))[0], []byte(`{"Fing`), 0o600))
	if asker() == first {
		t.Error("the damaged entry was used")
	}
	options.CacheDir = os.DevNull + "/cache"
	if asker() == "" {
		t.Error("no description without a cache")
	}
}

func TestAChangedBinaryIsDescribedAndStartedAgain(t *testing.T) {
	t.Parallel()
	options := install(t, "one")
	p, target := newPool(t, options), at(t.TempDir())
	old := must(p.Open(t.Context(), target))
	before := pidOf(t, old)
	// Copied by another process: a fork in this one could hold the file open for writing.
	check(os.Remove(old.Plugin.Path))
	check(exec.Command("cp", must(os.Executable()), old.Plugin.Path).Run())
	if must(p.Open(t.Context(), target)).Description.Version == old.Description.Version || pidOf(t, old) == before {
		t.Fatal("the old binary still answers")
	}
}

func TestMarkersSkipABrokenPlugin(t *testing.T) {
	t.Parallel()
	got := newPool(t, install(t, "one", "broken", "two")).Markers(t.Context())
	if !slices.Equal(got, []string{"ONE_*", "SHARED", "TWO_*"}) {
		t.Fatal(got)
	}
}

func TestLevelNeedsARealLaunch(t *testing.T) {
	t.Parallel()
	p := newPool(t, install(t, "one", "broken"))
	if level, err := p.Level(t.Context(), "one"); err != nil || level == (sandbox.Level{}) {
		t.Error(level, err)
	}
	if _, err := p.Level(t.Context(), "broken"); err == nil || !strings.Contains(err.Error(), "plugin broken") {
		t.Error(err)
	}
}

func TestOneProcessServesEachSetOfRootsUntilClose(t *testing.T) {
	t.Parallel()
	p, homes := newPool(t, install(t, "one")), []string{t.TempDir(), t.TempDir()}
	must(p.Describe(t.Context(), "one"))
	pids := make([]int, 8)
	var calls sync.WaitGroup
	for i := range pids {
		target := at(homes[i%2])
		target.Options = map[string]string{"n": strconv.Itoa(i)}
		calls.Go(func() { pids[i] = pidOf(t, must(p.Open(t.Context(), target))) })
	}
	calls.Wait()
	if pids[0] == pids[1] || !slices.Equal(pids, slices.Repeat(pids[:2], 4)) {
		t.Fatal(pids)
	}
	p.Close()
	if syscall.Kill(pids[0], 0) == nil || syscall.Kill(pids[1], 0) == nil {
		t.Error("a process outlived Close")
	}
	if _, err := must(p.Open(t.Context(), at(t.TempDir()))).
		Verify(t.Context(), sdk.VerifyRequest{}); !errors.Is(err, client.ErrClosed) {
		t.Error(err)
	}
}

func TestAnAgentThatHasNeverRunWorksBeforeAndAfterItsHomeAppears(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "not/yet")
	a := must(newPool(t, install(t, "one")).Open(t.Context(), at(home)))
	exists := func() bool { return must(a.Verify(t.Context(), sdk.VerifyRequest{ID: "record"})).Exists }
	before := exists()
	check(errors.Join(os.MkdirAll(home, 0o700), os.WriteFile(home+"/record", nil, 0o600)))
	if before || !exists() {
		t.Fatal("the new home was not seen")
	}
}

func TestCallsStayWithinTheDescription(t *testing.T) {
	t.Parallel()
	p, target := newPool(t, install(t, "one")), at(t.TempDir())
	for root, erasable := range map[string]bool{"data": true, "scratch": false} {
		target.Options = map[string]string{"root": root}
		plan, err := must(p.Open(t.Context(), target)).Purge(t.Context(), sdk.ConversationRequest{})
		if (err == nil) != erasable || (len(plan.Steps) == 1) != erasable {
			t.Errorf("%s: %+v, %v", root, plan, err)
		}
	}
	a := must(p.Open(t.Context(), target))
	_, list := a.List(t.Context(), "/")
	if _, usage := a.Usage(t.Context(), ""); !errors.Is(list, sdk.ErrUnsupported) ||
		!errors.Is(usage, sdk.ErrUnsupported) {
		t.Error(list, usage)
	}
}

func TestTheExecutableComesFromPathThenFromBesideThePlugin(t *testing.T) {
	onPath, beside, workspace := t.TempDir(), t.TempDir(), t.TempDir()
	for _, dir := range []string{onPath, beside, workspace} {
		check(os.WriteFile(dir+"/agent", nil, 0o700))
	}
	t.Chdir(workspace)
	a := &Agent{Description: sdk.Description{Executable: "agent"}, Plugin: Plugin{Path: beside + "/mam-plugin-one"}}
	for path, want := range map[string]string{".::" + onPath: onPath, ".:": beside} {
		if got, err := a.Executable([]string{"PATH=" + path}); got != want+"/agent" {
			t.Errorf("PATH=%s: %s, %v", path, got, err)
		}
	}
	a.Description.Executable = "absent"
	if _, err := a.Executable(nil); err == nil || !strings.Contains(err.Error(), "absent is not on PATH") {
		t.Error(err)
	}
}

func TestRestoreBringsBackExactlyWhatWasRecorded(t *testing.T) {
	d := sdk.Description{Roots: []sdk.Root{{Templates: []string{"${A}", "${HOME}/.a"}}}, Variables: []string{"B"}}
	recorded := Vars(d, []string{"HOME=/then", "B=", "OTHER=then"}, "/")
	got := Restore(d, []string{"A=/now", "OTHER=now", "HOME=/now", "A=/twice"}, recorded)
	if !slices.Equal(got, []string{"OTHER=now", "B=", "HOME=/then"}) {
		t.Fatal(got)
	}
}

func TestOnlyEqualTargetsShareAKey(t *testing.T) {
	pair := map[string]string{"A": "1", "B": "2"}
	keys := map[string]bool{}
	for _, target := range []Target{
		{Plugin: "a"}, {Plugin: "a", Vars: map[string]string{}}, {Plugin: "b"}, {Plugin: "a", Vars: pair},
		{Plugin: "a", Options: pair}, {Plugin: "a", Vars: map[string]string{"A": "1 B:2"}},
	} {
		keys[target.Key()] = true
	}
	if len(keys) != 5 {
		t.Fatal(keys)
	}
}

// BenchmarkCommand is what a command pays to ask one question, with the description cached.
func BenchmarkCommand(b *testing.B) {
	options, target := install(b, "one"), at(b.TempDir())
	for b.Loop() {
		p := NewPool(options)
		pidOf(b, must(p.Open(b.Context(), target)))
		p.Close()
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
