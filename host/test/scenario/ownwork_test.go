package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// daemon is a shell command that leaves a process outside its session, whose pid is then in a file.
func daemon(file string) string {
	return `(perl -MPOSIX -e 'setsid; open F, ">", $ARGV[0]; print F $$; close F; sleep 600' ` + file +
		` >/dev/null 2>&1 &); until [ -s ` + file + ` ]; do sleep 0.01; done`
}

// processIn waits for a pid in a file. The process has the zero ID if it has ended.
func processIn(w *rig.World, file string) proc.ID {
	w.T.Helper()
	var pid int
	w.Await("a pid in "+file, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(w.Read(file)))
		return pid != 0
	})
	info, _ := proc.Find(pid)
	return info.ID
}

func awaitGone(w *rig.World, what string, id proc.ID) {
	w.T.Helper()
	w.Await(what+" to end", func() bool { return id.Life() == proc.Gone })
}

func TestNoCommandOfTheUsersLeavesADaemonBehind(t *testing.T) {
	w := rig.OnTmux(t)
	pids := w.Mkdir(w.Dir, "pids")
	gitScript(w, "git init -q; git commit -q --allow-empty -m first")
	const settings = "worktree_setup: |\n  %s\nnotify_command: |\n  %s\n"
	w.Configure(fmt.Sprintf(settings, daemon(pids+"/setup"), daemon(pids+"/notify")))
	w.OK("create", "one", "--agent", "example", "--worktree")
	w.Do("one", "@say hi", "--validate", daemon(pids+"/validation")).Exits(0)
	for _, name := range []string{"setup", "validation"} {
		if processIn(w, filepath.Join(pids, name)).Life() != proc.Gone {
			t.Errorf("the daemon of the %s runs on", name)
		}
	}
	awaitGone(w, "the daemon of notify_command", processIn(w, pids+"/notify"))

	verify := w.Start("job", "verify", w.Submit("one", "@say hi"), "--validate", daemon(pids+"/killed")+"; sleep 600")
	left := processIn(w, pids+"/killed")
	w.Must(verify.Process.Kill())
	awaitGone(w, "the daemon of a validation whose mam was killed", left)
	verify.Result()
}

func TestStopLeavesWhatThePersonRunsOnAServerThatTheAgentStarted(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	open := func(socket, file string) string {
		const command = "tmux -f /dev/null -S %s new -d 'echo $$ > %s; exec sleep 600'"
		return fmt.Sprintf(command, filepath.Join(w.Dir, socket), file)
	}
	w.Do(name, "@sh "+open("alone", "private")+"\n@sh "+open("both", "agents")+"\n@sh "+daemon("orphan")).Exits(0)
	w.Spawn("/bin/sh", "-c", open("both", "persons")).Result().Exits(0)
	persons := processIn(w, "persons")
	own := []proc.ID{processIn(w, "private"), processIn(w, "agents"), processIn(w, "orphan")}
	said := w.OK("stop", name).Stderr
	if left := proc.Await(t.Context(), 0, own...); len(left) > 0 || persons.Life() != proc.Alive {
		t.Errorf("%v of the agent's are left, and the person's is %s", left, persons.Life())
	}
	if strings.Count(said, "left running") != 1 || !strings.Contains(said, "both") {
		t.Errorf("stop said %q", said)
	}
}

func TestStopFindsTheOrphansOfAKeeperThatWasKilled(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "@sh "+daemon("orphan")).Exits(0)
	orphan, agent := processIn(w, "orphan"), w.Agent(name)
	w.Must(syscall.Kill(agent.Parent, syscall.SIGKILL))
	awaitGone(w, "the agent", agent.ID)
	w.OK("stop", name)
	if orphan.Life() != proc.Gone {
		t.Error("the orphan runs on")
	}
}

func TestStopEndsTheAgentThoughTheDiskIsFull(t *testing.T) {
	w := rig.OnTmux(t)
	disk := w.Mkdir(w.Dir, "disk")
	if runtime.GOOS != "linux" || exec.Command("mount", "-t", "tmpfs", "-o", "size=2m", "small", disk).Run() != nil {
		t.Skip("a small disk takes Linux and the right to mount")
	}
	t.Cleanup(func() { _ = exec.Command("umount", "-l", disk).Run() })
	w = w.With("MAM_HOME=" + disk)
	// With a job open the registry is in use, and without one it has to be opened first.
	for _, busy := range []bool{false, true} {
		name := w.Create()
		agent := w.Agent(name).ID
		if busy {
			w.AwaitEvent(w.Submit(name, "@sleep 10m"), "started")
		}
		filler := filepath.Join(disk, "filler")
		if os.WriteFile(filler, make([]byte, 4<<20), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
		stop := w.Run("stop", name)
		if agent.Life() != proc.Gone {
			t.Fatalf("the agent runs on: %s", stop)
		}
		if stop.Code != 0 {
			stop.Exits(1, "has been ended", "mam stop "+name)
		}
		w.Must(os.Remove(filler))
		w.OK("stop", name)
		if s := w.Session(name); s.Status != session.Stopped || s.JobID != "" {
			t.Errorf("%+v", s)
		}
	}
}

func TestSessionsOfAMovedProjectShowItAndCanBeStopped(t *testing.T) {
	w := rig.OnTmux(t)
	first, second := w.Create(), w.Create()
	agents := []proc.ID{w.Agent(first).ID, w.Agent(second).ID}
	moved, away := w.In(filepath.Join(w.Dir, "moved")), w.In(w.Home)
	w.Must(os.Rename(w.Folder, moved.Folder))
	away.Run("status", "-A").Exits(0, "folder_missing", "mam stop "+first+" --workspace")
	moved.Run("status").Exits(0, "mam stop "+first)
	away.Run("stop", first).Exits(1, "not found")
	away.Run("status", "--workspace", w.Folder+"-misspelt").Exits(1, "no such file")

	// Another folder at the old path is not the one that the agents are in.
	w.Mkdir(w.Folder)
	w.Run("status").Exits(0, "folder_missing")
	moved.OK("stop", first)
	w.Must(os.Remove(w.Folder))
	away.OK("stop", second, "--forget", "--workspace", w.Folder)
	left := rig.JSON[[]view.Session](away, "status", "-A")
	if len(proc.Await(t.Context(), 0, agents...)) > 0 || len(left) != 1 || left[0].Drift != "folder_missing" {
		t.Errorf("%+v", left)
	}
	w.Must(os.Symlink(moved.Folder, w.Folder))
	moved.OK("stop", first, "--forget")
}

func TestAHangUpEndsNoCommandUnderNohup(t *testing.T) {
	w := rig.OnTmux(t)
	gate := filepath.Join(w.Dir, "gate")
	run := w.Spawn("nohup", w.Mam, "run", "--agent", "example", "@until "+gate+"\n@say done at last")
	run.AwaitStderr("started")
	w.Must(run.Process.Signal(syscall.SIGHUP))
	w.Write(gate, "")
	run.Result().Exits(0, "done at last")
}
