package keeper

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

const testPatience = 20 * time.Second

// TestMain lets this binary be a keeper, as mam's own does.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != proc.KeeperCommand {
		os.Exit(m.Run())
	}
	if Keep(os.Args[2], os.Environ()) != nil {
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type pane struct {
	dir, folder, screen string
	keeper              proc.ID
	keys                io.Closer
}

func open(t *testing.T) pane {
	t.Helper()
	dir, err := NewDir(t.TempDir())
	must(t, err)
	return openIn(t, dir)
}

func openIn(t *testing.T, dir string) pane {
	t.Helper()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	must(t, err)
	defer screen.Close()
	cmd := exec.Command(os.Args[0], proc.KeeperCommand, dir)
	cmd.Env, cmd.Stdout = []string{"TERM=pane", "SERVERS=own", "GORACE=atexit_sleep_ms=0"}, screen
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	keys, err := cmd.StdinPipe()
	must(t, errors.Join(err, cmd.Start()))
	// The keeper is not reaped before this, so the group is still its own.
	t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); _ = cmd.Wait() })
	info, err := proc.Find(cmd.Process.Pid)
	must(t, err)
	return pane{dir, t.TempDir(), screen.Name(), info.ID, keys}
}

func (p pane) run(t *testing.T, script string) proc.ID {
	t.Helper()
	// The environment is larger than a FIFO holds.
	environ := []string{"PATH=/usr/bin:/bin", "TERM=caller", "KEY=비밀", "BULK=" + strings.Repeat("x", 100<<10)}
	agent, err := Hand(t.Context(), p.dir, p.keeper, Order{
		Session: "s1", Folder: p.folder, Argv: []string{"/bin/sh", "-c", script}, Environ: environ,
	})
	must(t, err)
	return agent
}

func (p pane) shows(t *testing.T, want string) {
	t.Helper()
	var screen []byte
	if !proc.Poll(t.Context(), testPatience, func() bool {
		screen, _ = os.ReadFile(p.screen)
		return strings.Contains(string(screen), want)
	}) {
		t.Fatalf("no %q in %q", want, screen)
	}
}

func gone(t *testing.T, ids ...proc.ID) {
	t.Helper()
	if left := proc.Await(t.Context(), testPatience, ids...); len(left) > 0 {
		t.Fatalf("%v still run", left)
	}
}

func TestKeeperRecordsTheExitAndStaysUntilDismissed(t *testing.T) {
	for end, want := range map[string]Exit{"exit 3": {Code: 3}, "kill -KILL $$": {Code: 137, Signal: "SIGKILL"}} {
		p := open(t)
		p.run(t, `echo "$KEY,$TERM,$SERVERS,${#BULK}"; : > here; `+end)
		p.shows(t, "비밀,pane,,102400")
		p.shows(t, want.String()+". `mam resume s1`")
		var exit Exit
		proc.Poll(t.Context(), testPatience, func() (ok bool) {
			exit, ok = ExitOf(t.Context(), p.dir, p.keeper)
			return ok
		})
		if _, err := os.Stat(p.folder + "/here"); err != nil || exit != want || p.keeper.Life() != proc.Alive {
			t.Errorf("%s: %+v, keeper %s, %v", end, exit, p.keeper.Life(), err)
		}
		p.keys.Close()
		gone(t, p.keeper)
		RemoveDir(p.dir)
		if _, err := os.Stat(p.dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("its records are left: %v", err)
		}
	}
}

func TestFailedStartIsExplained(t *testing.T) {
	for want, order := range map[string]Order{
		"/no/program": {Folder: "/", Argv: []string{"/no/program"}},
		"/no/folder":  {Folder: "/no/folder", Argv: []string{"/bin/sh"}},
	} {
		p := open(t)
		if _, err := Hand(t.Context(), p.dir, p.keeper, order); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	p := open(t)
	p.keeper.Signal(syscall.SIGKILL)
	if _, err := Hand(t.Context(), p.dir, p.keeper, Order{}); err == nil ||
		!strings.Contains(err.Error(), "pane closed") {
		t.Errorf("with no keeper: %v", err)
	}
}

func TestClosingThePaneEndsTheFamilyAndSparesTheSupervisor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a keeper adopt orphans")
	}
	p := open(t)
	must(t, os.WriteFile(filepath.Join(p.folder, proc.SupervisorCommand), []byte("echo serving; read x <&3"), 0o600))
	agent := p.run(t, "exec 3<&0; (sleep 60 &); (setsid sh "+proc.SupervisorCommand+" &); echo ready; read x")
	p.shows(t, "ready")
	p.shows(t, "serving")
	table, err := proc.Scan()
	must(t, err)
	all, family := proc.IDs(table.Tree(p.keeper, nil)), proc.IDs(table.Family(p.keeper))
	defer proc.End(t.Context(), 0, all...)
	if len(all) != 4 || len(family) != 3 {
		t.Fatalf("%v of %v", family, all)
	}
	p.keeper.Signal(syscall.SIGHUP)
	gone(t, append(family, agent)...)
	if left := proc.Await(t.Context(), 0, all...); len(left) != 1 {
		t.Errorf("%v are left, not the supervisor alone", left)
	}
}

func TestAKeeperLeavesWithItsRecordsOnceItsStarterHasDied(t *testing.T) {
	dir, err := NewDir(t.TempDir())
	must(t, err)
	starter := open(t).keeper
	must(t, write(dir, starterFile, starter))
	p := openIn(t, dir)
	starter.Signal(syscall.SIGKILL)
	if left := proc.Await(t.Context(), testPatience, p.keeper); len(left) > 0 {
		t.Fatal("the keeper still waits for an order that cannot come")
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("its records are left: %v", err)
	}
}
