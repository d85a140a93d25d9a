package scenario

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig"
)

// onRecord returns a session as the registry has it. To ask `mam status` would start a plugin each time.
func onRecord(w *rig.World, name string) session.Session {
	w.T.Helper()
	r, err := registry.Open(w.T.Context(), w.State)
	w.Must(err)
	defer r.Close()
	s, err := r.SessionNamed(w.T.Context(), w.Folder, session.Name(name))
	w.Must(err)
	return s
}

// hideMultiplexer takes the server's socket away from a running job, and puts it back once the loss has been told.
func hideMultiplexer(w *rig.World, waiter *rig.Command) {
	socket := w.Mux.Server.Socket
	w.Must(os.Rename(socket, socket+".away"))
	waiter.AwaitStderr("stalled:watch_lost")
	w.Must(os.Rename(socket+".away", socket))
	waiter.AwaitStderr("can be seen again")
}

func TestAQueueOutlastsTheLossOfItsMultiplexerOfItsAgentAndOfEverything(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		ids := []string{
			w.With("MAM_STALL_HERDR_FAIL_S=0.1").Submit(name, "@sleep 10m"), w.Submit(name, "@sleep 10m"),
			w.Submit(name, "@sh echo 2 >> order"), w.Submit(name, "@sh echo 3 >> order"),
		}
		resume := func(waiting []string) {
			t.Helper()
			w.AwaitEvent(waiting[0], "mam resume "+name)
			w.Run("reconcile") // it exits 3 if the multiplexer has gone
			w.Run("status").Exits(0, fmt.Sprintf("+%d queued", len(waiting)), "its jobs wait")
			w.OK("resume", "--all")
		}
		waiter := w.Start("job", "wait", ids[0])
		waiter.AwaitStderr("started")
		hideMultiplexer(w, waiter)
		if w.Logged(ids[0], "stalled:") != 2 {
			t.Errorf("want an error and a loss: %+v", w.Events(ids[0]))
		}

		onRecord(w, name).Run.Agent.Signal(syscall.SIGKILL)
		waiter.Result().Exits(1, "agent_exited")
		// This resume has to return though a long job is next.
		resume(ids[1:])

		awaitStarted(w, ids[1])
		w.KillAll()
		w.Run("job", "wait", ids[1]).Exits(1, "agent_exited")
		resume(ids[2:])
		w.OK("job", "wait", ids[2], ids[3])
		if order := w.Read("order"); order != "2\n3\n" {
			t.Errorf("the jobs wrote %q", order)
		}
	})
}

func TestAFinishedRunIsOutOfTheWayWhileALostSessionIsStoppedResumedAndWatched(t *testing.T) {
	w := rig.OnTmux(t)
	const once = "creator-example-01"
	w.OK("run", "--agent", "example", "@say hi")
	kept := w.Create()
	running, patient := w.Submit(kept, "@sleep 10m"), w.Submit(kept, "@say never")
	awaitStarted(w, running)
	onRecord(w, kept).Run.Agent.Signal(syscall.SIGKILL)
	waiter := w.Start("job", "wait", patient)
	waiter.AwaitStderr("mam resume")
	w.OK("stop", kept)
	if j := w.Job(patient); j.Label != job.TargetNotFound {
		t.Errorf("the stop of a lost session left its job as %+v", j)
	}
	waiter.Result().Exits(1, "target_not_found")
	w.OK("resume", "--all")
	if w.Session(once).Status != session.Stopped || onRecord(w, kept).Status != session.Running {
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
	w.Await("the watcher's record", func() bool { return onRecord(w, kept).Status == session.Exited })
	w.Must(watcher.Process.Signal(os.Interrupt))
	watcher.Result().Exits(0)
}
