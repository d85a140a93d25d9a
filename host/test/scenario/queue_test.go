package scenario

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig"
)

// powerCut ends every process of the world, and lets none see another go.
func powerCut(w *rig.World) {
	all := w.Processes()
	for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, id := range all {
			id.Signal(sig)
		}
	}
	proc.Await(w.T.Context(), rig.Patience, all...)
}

func TestAQueueWaitsForItsLostAgentAndKeepsItsOrder(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		ids := []string{
			w.Submit(name, "@sleep 10m"), w.Submit(name, "@sleep 10m"),
			w.Submit(name, "@sh echo 2 >> order"), w.Submit(name, "@sh echo 3 >> order"),
		}
		for i, lose := range []func(){func() { w.Agent(name).Signal(syscall.SIGKILL) }, func() { powerCut(w) }} {
			w.AwaitEvent(ids[i], "started")
			lose()
			w.Run("job", "wait", ids[i]).Exits(1, "agent_exited")
			w.AwaitEvent(ids[i+1], "mam resume "+name)
			w.Run("reconcile") // it exits 3 if the multiplexer has gone
			w.Run("status").Exits(0, fmt.Sprintf("+%d queued", 3-i), "its jobs wait")
			// The first resume has to return though a long job is next.
			w.OK("resume", "--all")
		}
		w.OK("job", "wait", ids[2], ids[3])
		if order := w.Read("order"); order != "2\n3\n" {
			t.Errorf("the jobs wrote %q", order)
		}
	})
}

func TestAFinishedRunIsOutOfTheWayAndAnExitIsRecordedAsItHappens(t *testing.T) {
	w := rig.OnTmux(t)
	const once = "creator-example-01"
	w.OK("run", "--agent", "example", "@say hi")
	kept := w.Create()
	w.OK("stop", kept)
	w.OK("resume", "--all")
	if w.Session(once).Status != session.Stopped || w.Session(kept).Status != session.Running {
		t.Errorf("%+v\n%+v", w.Session(once), w.Session(kept))
	}
	if status := w.Run("status").Exits(0, kept, "--finished"); strings.Contains(status.Stdout, once) {
		t.Error(status)
	}
	w.Run("status", "--finished").Exits(0, once)
	w.OK("resume", once)
	w.OK("stop", once)
	w.Run("status").Exits(0, once)

	watcher := w.Start("reconcile", "--watch")
	watcher.AwaitStderr("Watching")
	w.Enter(kept, "/exit")
	w.Await("the watcher's record", func() bool { return w.Session(kept).Status == session.Exited })
	w.Must(watcher.Process.Signal(os.Interrupt))
	watcher.Result().Exits(0)
}
