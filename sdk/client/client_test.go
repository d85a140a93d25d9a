package client

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func TestAnErrorOrAPanicFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	before := f.pid(t)
	_, err := f.order(t.Context(), "fail", "")
	wantError(t, err, "plugin rogue: verify: bad \uFFFD [2Jrecord")
	_, err = f.order(t.Context(), "panic", "")
	wantError(t, err, "plugin rogue: verify: panic: out of range")
	if f.pid(t) != before {
		t.Error("the process was replaced")
	}
}

func TestAFaultFailsItsCallAndTheNextGetsAFreshProcess(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"crash":        "exit status 2: panic: in the background",
		"hang":         "deadline exceeded",
		"freeze":       "deadline exceeded",
		"huge":         "too large",
		"flood stdout": "flooding",
		"flood stderr": "flooding",
		"flood log":    "flooding",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			f := open(t, "rogue", Config{})
			before := f.pid(t)
			ctx := t.Context()
			if want == "deadline exceeded" {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, 100*time.Millisecond)
				defer cancel()
			}
			_, err := f.order(ctx, fault, "")
			wantError(t, err, "plugin rogue", want)
			if f.pid(t) == before {
				t.Error("the process was kept")
			}
			eventually(t, "the old process ends", func() bool { return !alive(before) })
			if size := len(f.logged()); size > 3*loggedPerMinute {
				t.Errorf("%d bytes were logged", size)
			}
		})
	}
}

func TestAPluginThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"dead":    "exit status 3: no  [31mlicence",
		"chatty":  `printed "hello" instead of a handshake`,
		"newer":   "upgrade mam",
		"older":   "upgrade the plugin",
		"astray":  "not in $PLUGIN_UNIX_SOCKET_DIR",
		"endless": "flooding",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := open(t, name, Config{}).Describe(t.Context())
			wantError(t, err, "plugin "+name, want)
		})
	}
}

func TestACallIsBoundedWithoutAnyDeadlineOfTheCallers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"silent", "frozen", "rogue"} {
		_, err := open(t, name, Config{Timeout: 200 * time.Millisecond}).order(context.Background(), "hang", "")
		wantError(t, err, "plugin "+name, "in 200ms")
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v is not a timeout", err)
		}
	}
}

// awaiting leaves a call in flight, and returns a function that lets it finish.
func awaiting(t *testing.T, f *fixture) (finish func() error) {
	gate := filepath.Join(t.TempDir(), "gate")
	result := make(chan error, 1)
	go func() {
		_, err := f.order(t.Context(), "await", gate)
		result <- err
	}()
	eventually(t, "the call arrives", func() bool { return strings.Contains(f.logged(), "awaiting") })
	return func() error {
		check(os.WriteFile(gate, nil, 0o600))
		return <-result
	}
}

func TestACrashSparesTheCallsBesideIt(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	finish := awaiting(t, f)
	_, err := f.order(t.Context(), "crash", "")
	wantError(t, err, "in the background")
	if err := finish(); err != nil {
		t.Fatal(err)
	}
}

func TestAProcessThatDiedWhileIdleFailsNoCall(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	before := f.pid(t)
	check(syscall.Kill(before, syscall.SIGKILL))
	if f.pid(t) == before {
		t.Fatal("the dead process answered")
	}
}

func TestARootThatAppearsOrIsReplacedBecomesReadable(t *testing.T) {
	t.Parallel()
	root := filepath.Join(physicalTemp(t), "home")
	f := open(t, "rogue", Config{Roots: []string{root}})
	first := f.pid(t)
	finish := awaiting(t, f)
	for range 2 {
		check(errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o700), os.WriteFile(root+"/record", nil, 0o600)))
		if _, err := f.order(t.Context(), "read", root+"/record"); err != nil {
			t.Fatal(err)
		}
	}
	if !alive(first) {
		t.Error("a process was ended with a call in flight")
	}
	if err := finish(); err != nil {
		t.Error(err)
	}
	eventually(t, "the stale process ends", func() bool { return !alive(first) })
}

func TestCloseEndsEveryProcessAndCall(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	pid := f.pid(t)
	finish := awaiting(t, f)
	check(syscall.Kill(pid, syscall.SIGSTOP))
	f.Close()
	eventually(t, "the process ends", func() bool { return !alive(pid) })
	_, later := f.order(t.Context(), "nothing", "")
	if err := finish(); !errors.Is(err, ErrClosed) || !errors.Is(later, ErrClosed) {
		t.Fatal(err, later)
	}
}

func TestAPluginsLogReachesTheHosts(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	must(f.order(t.Context(), "log", ""))
	eventually(t, "the line is logged", func() bool {
		return strings.Contains(f.logged(), "[WARN]  rogue: odd record: line=7")
	})
}

func TestOnlyTheTimeZoneIsInherited(t *testing.T) {
	t.Setenv("TZ", "Asia/Seoul")
	t.Setenv("TOKEN", "secret")
	env := must(open(t, "rogue", Config{}).Verify(t.Context(), sdk.Home{}, sdk.VerifyRequest{ID: "environment"})).Folder
	if !strings.Contains(env, "TZ=Asia/Seoul") || strings.Contains(env, "TOKEN") || strings.Contains(env, "PATH=") {
		t.Fatal(env)
	}
}

func TestAnyTemporaryFolderWorks(t *testing.T) {
	base := shortTemp(t)
	for _, name := range []string{strings.Repeat("long", 40), "a|b", strings.Repeat("x", maxTempDir-len(base)-1)} {
		check(os.Mkdir(filepath.Join(base, name), 0o700))
		f := open(t, "rogue", Config{})
		t.Setenv("TMPDIR", filepath.Join(base, name))
		f.pid(t)
	}
}

func shortTemp(t *testing.T) string {
	dir := must(filepath.EvalSymlinks(must(os.MkdirTemp("/tmp", "t"))))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestNoSocketFolderStays(t *testing.T) {
	f, temp := open(t, "rogue", Config{}), shortTemp(t)
	t.Setenv("TMPDIR", temp)
	for name, age := range map[string]time.Duration{
		"mam-socket-1": time.Hour, "mam-socket-2": 0, "mam-socket-notes": time.Hour,
	} {
		dir, then := filepath.Join(temp, name), time.Now().Add(-age)
		check(errors.Join(os.Mkdir(dir, 0o700), os.Chtimes(dir, then, then)))
	}
	f.pid(t)
	eventually(t, "only the fresh folder and the user's remain", func() bool {
		left := must(os.ReadDir(temp))
		return len(left) == 2 && left[0].Name() == "mam-socket-2" && left[1].Name() == "mam-socket-notes"
	})
}

func TestRunByHandAPluginSaysWhatItIs(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), link(t, "rogue")).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "mam-plugin-rogue is an agent adapter for mam") {
		t.Fatal(string(out), err)
	}
}

func TestAPluginLeavesByItselfWhenItsParentHasGone(t *testing.T) {
	t.Parallel()
	out, in, err := os.Pipe()
	check(err)
	defer out.Close()
	parent := exec.CommandContext(t.Context(), "/bin/sh", "-c", `MAM_HOST_PID=$$ "$0" & wait`, link(t, "rogue"))
	parent.Env = []string{"MAM_PLUGIN=adapter", "PLUGIN_UNIX_SOCKET_DIR=" + shortTemp(t)}
	parent.Stdout, parent.SysProcAttr = in, &syscall.SysProcAttr{Setpgid: true}
	check(errors.Join(parent.Start(), in.Close(), out.SetDeadline(time.Now().Add(30*time.Second))))
	defer func() {
		_ = syscall.Kill(-parent.Process.Pid, syscall.SIGKILL)
		_ = parent.Wait()
	}()
	lines := bufio.NewScanner(out)
	if !lines.Scan() || checkGreeting(lines.Text()) != nil {
		t.Fatal("no handshake:", lines.Text(), lines.Err())
	}
	check(parent.Process.Kill())
	if lines.Scan() || lines.Err() != nil {
		t.Fatal("the plugin stayed:", lines.Text(), lines.Err())
	}
}

func BenchmarkLaunchCallAndClose(b *testing.B) {
	config := Config{Path: link(b, "mirror")}
	for b.Loop() {
		c := New(config)
		must(c.Describe(b.Context()))
		c.Close()
	}
}

// BenchmarkBareStart is the floor for the one above: the same binary, run by hand.
func BenchmarkBareStart(b *testing.B) {
	path := link(b, "mirror")
	for b.Loop() {
		_ = exec.Command(path).Run()
	}
}

func BenchmarkFurtherCall(b *testing.B) {
	f := open(b, "rogue", Config{})
	f.pid(b)
	for b.Loop() {
		f.pid(b)
	}
}
