package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig"
)

func setFormat(w *rig.World, format int) {
	db := openRegistry(w)
	defer db.Close()
	_, err := db.Exec(fmt.Sprint("PRAGMA user_version = ", format))
	w.Must(err)
}

func TestProcessesLeaveALaterFormatAndTheAgentStillReports(t *testing.T) {
	m := twoMachines(t)
	w := m.there
	id := w.Submit(w.Create(), "@until go\n@say reported meanwhile")
	worker, waiter, watcher := m.worker("shell"), w.Start("job", "wait", id), w.Start("reconcile", "--watch")
	waiter.AwaitStderr("started")
	watcher.AwaitStderr("Watching")
	supervisor := w.Supervisor()
	watchdog := watchdogOf(w, supervisor)

	setFormat(w, registry.Format()+1)
	waiter.Result().Exits(1, "a newer mam", "mam job wait "+id)
	worker.Result().Exits(1, "a newer mam")
	watcher.Result().Exits(1, "a newer mam")
	awaitGone(w, "the supervisor", supervisor)
	awaitGone(w, "its watchdog", watchdog)
	w.Write("go", "")
	w.Await("the report", func() bool { return w.Read(".mam/jobs/"+id+"/ending.json") != "" })

	setFormat(w, registry.Format())
	w.Run("job", "wait", id).Exits(0, "reported meanwhile")
}

// awaitPulse returns the supervisor, once it is another than the last and has written its pulse.
func awaitPulse(w *rig.World, last proc.ID) (next proc.ID) {
	w.T.Helper()
	w.Await("another supervisor", func() bool {
		next = w.Supervisor()
		pulse := w.Read(filepath.Join(w.State, "supervisor.lock"))
		return next.PID != 0 && next != last && strings.Contains(pulse, fmt.Sprintf(`"pid":%d,`, next.PID))
	})
	if last.Life() != proc.Gone {
		w.T.Error("the last supervisor still runs")
	}
	return next
}

func TestAJobOutlivesItsWaiterItsMailboxAndASupervisorThatIsKilledOrOutdated(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit(w.Create(), "@until go\n@say survived")
	waiter := w.Start("job", "wait", id)
	waiter.AwaitStderr("started")
	w.Must(waiter.Process.Signal(syscall.SIGINT))
	waiter.Result().Exits(1, "nothing was cancelled")

	w.Must(os.Rename(w.Folder+"/.mam", w.Dir+"/cleaned"))
	w.Await("the mailbox to be made again", func() bool { return w.Read(".mam/jobs/"+id+"/job.json") != "" })

	killed := w.Supervisor()
	w.EndForGood(killed)
	w.OK("job", "list")
	restarted := awaitPulse(w, killed)

	// This is a pulse of format 7, from a younger file, and too fresh to be taken for a frozen one's.
	const pulse = `{"pid":%d,"awake":%d,"built":"2999-01-01T00:00:00Z"}`
	watchdogOf(w, restarted).Signal(syscall.SIGSTOP)
	restarted.Signal(syscall.SIGSTOP)
	w.Await("it to stop", func() bool { return restarted.Life() == proc.Stopped })
	w.Write(filepath.Join(w.State, "supervisor.lock"), fmt.Sprintf(pulse, restarted.PID, proc.Now().Awake+time.Hour))
	w.OK("job", "list")
	present := awaitPulse(w, restarted)

	newer := w.With()
	newer.Mam = w.Mkdir(w.Dir, "newer") + "/mam"
	w.Spawn("cp", w.Mam, rig.Bin+"/mam-plugin-example", w.Dir+"/newer").Result().Exits(0)
	outdated := watchdogOf(w, present)
	newer.OK("job", "list")
	last := awaitPulse(w, present)
	if outdated.Life() != proc.Gone {
		t.Error("the older supervisor's watchdog is left to bring it back")
	}
	if argv := last.Argv(); len(argv) == 0 || argv[0] != newer.Mam {
		t.Errorf("the supervisor is %q", argv)
	}

	w.EndForGood(last)
	w.Write("go", "")
	w.Run("job", "wait", id).Exits(0, "survived")
	if n := pointersTyped(w, id); n != 1 {
		t.Errorf("the pointer was typed %d times", n)
	}
	w.Await("the supervisor to leave", func() bool { return w.Supervisor().PID == 0 })
}
