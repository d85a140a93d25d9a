package proc

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const patience = 20 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a script, and returns once it has printed something. Its input stays open until the test ends.
func start(t *testing.T, shell, script string) (*exec.Cmd, ID) {
	t.Helper()
	cmd := exec.Command(shell, "-c", script)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=/usr/bin:/bin", "MARK=a b"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { in.Close(); _ = cmd.Process.Kill(); _ = cmd.Wait() })
	_, err = out.Read(make([]byte, 1))
	must(t, err)
	info, err := Find(cmd.Process.Pid)
	must(t, err)
	return cmd, info.ID
}

func becomes(t *testing.T, id ID, want Life) {
	t.Helper()
	if !Poll(t.Context(), patience, func() bool { return id.Life() == want }) {
		t.Fatalf("the process is %s, not %s", id.Life(), want)
	}
}

func TestLifeFollowsStopContinueAndZombie(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "a) Z (b")
	must(t, os.Symlink("/bin/sh", odd))
	cmd, id := start(t, odd, "echo; read x")
	if info := id.Inspect(); info.Life != Alive || info.Parent != os.Getpid() || !info.Leader() {
		t.Fatalf("%+v", info)
	}
	id.Signal(syscall.SIGSTOP)
	becomes(t, id, Stopped)
	id.Signal(syscall.SIGCONT)
	becomes(t, id, Alive)
	id.Signal(syscall.SIGKILL)
	becomes(t, id, Gone)
	table, err := Scan()
	must(t, err)
	if tree := table.Tree(id, nil); tree != nil {
		t.Errorf("a zombie is listed: %+v", tree)
	}
	_ = cmd.Wait()
	if _, err := Find(id.PID); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("once reaped: %v", err)
	}
}

func TestAnotherOwnerOfThePidIsNeverSignalled(t *testing.T) {
	cmd, id := start(t, "/bin/sh", "echo; read x")
	earlier, rebooted, foreign := id, id, id
	earlier.Start--
	rebooted.Boot = "another"
	foreign.Space = "another"
	table, err := Scan()
	must(t, err)
	for other, want := range map[ID]Life{earlier: Gone, rebooted: Gone, foreign: Unknown, {}: Gone} {
		if other.Life() != want || table.Tree(other, nil) != nil {
			t.Fatalf("%+v is %s", other, other.Life())
		}
		other.Signal(syscall.SIGKILL)
	}
	id.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
	if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGTERM {
		t.Errorf("ended by %v", got)
	}
}

func TestEndAsksFirstAndThenKills(t *testing.T) {
	for _, c := range []struct {
		script string
		grace  time.Duration
		want   syscall.Signal
	}{
		{"echo; read x", patience, syscall.SIGTERM},
		{"trap '' TERM; echo; read x", 20 * time.Millisecond, syscall.SIGKILL},
	} {
		cmd, id := start(t, "/bin/sh", c.script)
		id.Signal(syscall.SIGSTOP)
		becomes(t, id, Stopped)
		if left := End(t.Context(), c.grace, id); len(left) > 0 {
			t.Fatalf("%v survived", left)
		}
		_ = cmd.Wait()
		if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != c.want {
			t.Errorf("%q: ended by %v", c.script, got)
		}
	}
}

func TestTreeLineageAndHoldings(t *testing.T) {
	cmd, id := start(t, "/bin/sh", "exec 3>held; sh -c 'echo; read x'; : "+strings.Repeat("long ", 5000))
	table, err := Scan()
	must(t, err)
	tree := table.Tree(id, nil)
	if len(tree) != 2 || len(table.Tree(id, func(Info) bool { return true })) != 1 {
		t.Fatalf("tree %+v", tree)
	}
	if line := table.Lineage(tree[1].PID); len(line) < 3 || line[1].ID != id || line[2].PID != os.Getpid() {
		t.Errorf("lineage %+v", line)
	}
	if !slices.Equal(id.Argv(), cmd.Args) {
		t.Errorf("argv %q", id.Argv())
	}
	dir, err := filepath.EvalSymlinks(cmd.Dir)
	must(t, err)
	if h := Held(t.Context(), []int{id.PID})[id.PID]; h.Folder != dir || !slices.Contains(h.Files, dir+"/held") {
		t.Errorf("holdings %+v", h)
	}
}

func TestMacOSArguments(t *testing.T) {
	argv, environ := parseProcargs([]byte("\x03\x00\x00\x00/bin/sh\x00\x00\x00sh\x00\x00a b\x00A=1\x00\x00junk\x00"))
	if !slices.Equal(argv, []string{"sh", "", "a b"}) || !slices.Equal(environ, []string{"A=1"}) {
		t.Errorf("procargs: %q, %q", argv, environ)
	}
}
