package scenario

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig"
)

// inhibitorOf waits until a process has the rig's stand-in keeping the machine awake.
func inhibitorOf(w *rig.World, parent proc.ID) (found proc.ID) {
	w.T.Helper()
	w.Await("the machine to be kept awake", func() bool {
		for _, line := range strings.Fields(w.Read(w.Home + "/inhibitors")) {
			pid, _ := strconv.Atoi(line)
			if p, err := proc.Find(pid); err == nil && p.Parent == parent.PID && p.Life == proc.Alive {
				found = p.ID
			}
		}
		return found.PID != 0
	})
	return found
}

func TestTheMachineIsKeptAwakeForAsLongAsAJobOrARunAsks(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	w, wakeful := p.World, p.With("MAM_KEEP_AWAKE=1")
	indifferent := w.Submit("human", "may sleep")
	first := awaitPulse(w, proc.ID{})
	watchdogOf(w, first)
	asking := wakeful.Submit("human", "stay awake")
	held := inhibitorOf(w, first)
	first.Signal(syscall.SIGKILL)
	awaitGone(w, "a killed supervisor's inhibitor", held)
	held = inhibitorOf(w, awaitPulse(w, first))
	w.OK("job", "cancel", asking)
	awaitGone(w, "the inhibitor", held)
	w.OK("job", "cancel", indifferent)

	p.add("One")
	gate := "! test -e t1 || until test -e " + p.Dir + "/go; do sleep 0.1; done"
	wakeful.OK("task", "run", "--agent", "example", "--permissions", "auto", "--validate", gate, "--detach")
	p.awaitStep("t1:implement:1")
	held = inhibitorOf(w, p.runner())
	awaitNone(w, proc.SupervisorCommand)
	if held.Life() != proc.Alive {
		t.Error("the machine may sleep while the run is at its gate")
	}
	p.let("go")
	awaitGone(w, "the run's inhibitor", held)
	p.expect(subjects, "begin\nOne")
}

func TestAnInhibitorThatRefusesIsTriedAndMentionedOnce(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_KEEP_AWAKE=1")
	w.StandInForInhibitor(`echo try >> "$HOME/tries"; echo Access denied >&2; exit 1`)
	log := func() string { return w.Read(filepath.Join(w.State, supervisor.LogFile)) }
	w.Submit("human", "stay open")
	w.Await("the refusal", func() bool { return strings.Contains(log(), "Access denied") })
	w.Do(w.Create(), "@sleep 2s").Exits(0)
	if tries := w.Read(w.Home + "/tries"); tries != "try\n" || strings.Count(log(), "keep_awake") != 1 {
		t.Errorf("the tries were %q, and the log has:\n%s", tries, log())
	}
}
