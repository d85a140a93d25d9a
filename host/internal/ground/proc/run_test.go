package proc

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// escape starts a process that leaves its session and its parent, and writes its pid to a file.
func escape(file string) string {
	return `(perl -MPOSIX -e 'setsid; open F, ">", "new"; print F $$; close F;
		rename "new", "` + file + `"; sleep 600' &)
		until [ -s ` + file + ` ]; do sleep 0.01; done;`
}

func script(t *testing.T, line string) Command {
	t.Helper()
	environ := []string{"PATH=" + os.Getenv("PATH")}
	return Command{Argv: Shell(line), Folder: t.TempDir(), Environ: environ, Timeout: patience}
}

// written waits for a pid in a file. The process has the zero ID if it has ended.
func written(t *testing.T, dir, file string) ID {
	t.Helper()
	var pid int
	if !Poll(t.Context(), patience, func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, file))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid != 0
	}) {
		t.Fatalf("no pid in %s", file)
	}
	info, _ := Find(pid)
	t.Cleanup(func() { info.Signal(syscall.SIGKILL) })
	return info.ID
}

func TestNothingOutlivesACommandHoweverItEnds(t *testing.T) {
	for name, end := range map[string]func(context.CancelFunc, ID){
		"by itself":           nil,
		"cancelled":           func(cancel context.CancelFunc, _ ID) { cancel() },
		"by another process":  func(_ context.CancelFunc, warden ID) { warden.EndCommand() },
		"its warden's murder": func(_ context.CancelFunc, warden ID) { warden.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c := script(t, escape("pid")+"until [ -e go ]; do sleep 0.01; done")
			started, ended := make(chan ID, 1), make(chan error)
			c.Started = func(id ID) { started <- id }
			go func() {
				_, err := c.Run(ctx)
				ended <- err
			}()
			escaped := written(t, c.Folder, "pid")
			if end == nil {
				must(t, os.WriteFile(filepath.Join(c.Folder, "go"), nil, 0o600))
			} else {
				end(cancel, <-started)
			}
			if err := <-ended; (err == nil) != (end == nil) || escaped.Life() != Gone {
				t.Errorf("%v, and what it started is %s", err, escaped.Life())
			}
		})
	}
}

func TestAnOrphanWithNoVariablesIsFoundToo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a process adopt orphans")
	}
	c := script(t, strings.Replace(escape("pid"), "perl", "env -i perl", 1)+"exit 3")
	_, err := c.Run(t.Context())
	if life := written(t, c.Folder, "pid").Life(); err == nil || err.Error() != "exit status 3" || life != Gone {
		t.Errorf("%v, and what it started is %s", err, life)
	}
}

func TestACommandRunsUnderItsOriginsConditions(t *testing.T) {
	const show = `umask; ulimit -Sn; ps -o nice= -p $$ | tr -d ' '`
	conditions := Inherited()
	conditions.Umask, conditions.Nice, conditions.Limits[0][soft] = 0o027, 19, 99
	c := script(t, show)
	c.Conditions = conditions
	warded, err := c.Run(t.Context())
	must(t, err)
	cmd := exec.Command("/bin/sh", "-c", show)
	conditions.Impose(cmd)
	imposed, err := cmd.Output()
	must(t, err)
	if want := "0027\n99\n19\n"; string(warded) != want || string(imposed) != want {
		t.Errorf("%q and %q", warded, imposed)
	}
}

func TestOnlyConditionsThatAreWorseInEveryWayAreTighter(t *testing.T) {
	var free Conditions
	free.Limits[0] = Limit{1024, 4096}
	slow, cramped := free, free
	slow.Nice, cramped.Limits[0] = 15, Limit{64, 64}
	if !slow.Tighter(free) || !cramped.Tighter(free) || free.Tighter(free) ||
		slow.Tighter(cramped) || cramped.Tighter(slow) {
		t.Error("two callers would replace each other's supervisor, or neither would")
	}
}

// shortDir returns a folder whose path fits a socket's address.
func shortDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "s")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestAServerIsLeftOnlyWhileItHasAnOutsideClient(t *testing.T) {
	// The server has a client of its own too, which is no reason to leave it.
	const server = `(perl -MPOSIX -MIO::Socket::UNIX -e 'setsid; close STDOUT; close STDERR;
		$l = IO::Socket::UNIX->new(Local => "s", Listen => 2);
		$own = IO::Socket::UNIX->new(Peer => "s"); $a = $l->accept;
		open F, ">", "pid"; print F $$; close F; $b = $l->accept; syswrite $b, "x"; sleep 600' &)
		until [ -e go ]; do sleep 0.01; done`
	for want, visited := range map[Life]bool{Gone: false, Alive: true} {
		c := script(t, server)
		c.Folder = shortDir(t)
		ended := make(chan error)
		go func() {
			_, err := c.Run(t.Context())
			ended <- err
		}()
		id := written(t, c.Folder, "pid")
		if visited {
			client, err := net.Dial("unix", filepath.Join(c.Folder, "s"))
			must(t, err)
			defer client.Close()
			_, err = io.ReadFull(client, make([]byte, 1))
			must(t, err)
		}
		must(t, os.WriteFile(filepath.Join(c.Folder, "go"), nil, 0o600))
		if err := <-ended; err != nil || id.Life() != want {
			t.Errorf("visited: %t; the server is %s: %v", visited, id.Life(), err)
		}
	}
}
