package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig"
)

// watchdogOf returns the watchdog of the supervisor or of a run, once it has one other than those given.
func watchdogOf(w *rig.World, id proc.ID, not ...proc.ID) proc.ID {
	w.T.Helper()
	var pair []proc.ID
	w.Await("a watchdog", func() bool {
		pair = id.WithWatchdog()
		return len(pair) == 2 && !slices.Contains(not, pair[0])
	})
	return pair[0]
}

// awaitNone waits, with no command run, until no process runs any of these hidden commands.
func awaitNone(w *rig.World, commands ...string) {
	w.T.Helper()
	for _, command := range commands {
		w.Await(command+" to leave", func() bool { return len(w.Running(command)) == 0 })
	}
}

func TestASupervisorAndItsWatchdogBringEachOtherBackWithNobodyTyping(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	first := w.Submit(name, "@until go")
	second := w.Submit(name, "@sh touch delivered")
	awaitStarted(w, first)

	present := w.Supervisor()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
		watchdog := watchdogOf(w, present)
		watchdog.Signal(signal)
		watchdogOf(w, present, watchdog)
		present.Signal(signal)
		present = awaitPulse(w, present)
	}
	w.Write("go", "")
	awaitNone(w, proc.SupervisorCommand, proc.WatchdogCommand)
	if _, err := os.Stat(filepath.Join(w.Folder, "delivered")); err != nil || pointersTyped(w, second) != 1 {
		t.Errorf("the queue did not move on: %v", err)
	}
}

func TestAWatchdogKeepsTryingASupervisorThatCannotStartAndBothLeaveWithTheirState(t *testing.T) {
	w := rig.OnTmux(t)
	w.Submit("human", "stay open")
	killed := awaitPulse(w, proc.ID{})
	watchdogOf(w, killed)
	w.Configure("{broken")
	killed.Signal(syscall.SIGKILL)
	w.Await("a third try", func() bool {
		return strings.Count(w.Read(filepath.Join(w.State, supervisor.LogFile)), "is started again") >= 3
	})
	w.Configure("")
	awaitPulse(w, killed)

	w.Must(os.Rename(w.State, w.Dir+"/removed"))
	awaitNone(w, proc.SupervisorCommand, proc.WatchdogCommand)
	if _, err := os.Stat(w.State); err == nil {
		t.Error("the state folder was made again")
	}
}

func TestAKilledRunComesBackWithItsCallersEnvironmentWhichIsNeverStored(t *testing.T) {
	const key = "walrus-5e1c"
	p := newProject(rig.OnTmux(t), `t1:implement:1) hold go; echo done > t1;;`)
	p.add("One")
	gate := `echo "$API_KEY$MAM_WATCHED" >> ` + p.Dir + "/keys"
	p.With("API_KEY="+key).OK("task", "run", "--agent", "example", "--permissions", "auto", "--validate", gate,
		"--detach")
	p.awaitStep("t1:implement:1")

	killed := p.runner()
	watchdog := watchdogOf(p.World, killed)
	watchdog.Signal(syscall.SIGKILL)
	watchdogOf(p.World, killed, watchdog)
	killed.Signal(syscall.SIGKILL)
	p.Supervisor().Signal(syscall.SIGKILL)
	p.let("go")
	awaitNone(p.World, proc.WatchdogCommand, proc.BacklogCommand)

	p.expect(subjects, "begin\nOne")
	p.expect("sort -u "+p.Dir+"/keys; grep -rl "+key+" "+p.Home+" . || :", key)
}
