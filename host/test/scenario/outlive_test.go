package scenario

import (
	"fmt"
	"path/filepath"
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

	setFormat(w, registry.Format()+1)
	waiter.Result().Exits(1, "a newer mam", "mam job wait "+id)
	worker.Result().Exits(1, "a newer mam")
	watcher.Result().Exits(1, "a newer mam")
	w.Await("the supervisor to leave", func() bool { return supervisor.Life() == proc.Gone })
	w.Write("go", "")
	w.Await("the report", func() bool { return w.Read(".mam/jobs/"+id+"/ending.json") != "" })

	setFormat(w, registry.Format())
	w.Run("job", "wait", id).Exits(0, "reported meanwhile")
}

func TestASupervisorOfAnOlderFormatIsReplacedThoughItsFileIsYounger(t *testing.T) {
	w := rig.OnTmux(t)
	w.Submit("human", "keep it running")
	lock := filepath.Join(w.State, "supervisor.lock")
	w.Await("a pulse", func() bool { return w.Read(lock) != "" })
	older := w.Supervisor()
	older.Signal(syscall.SIGSTOP)
	w.Await("it to stop", func() bool { return older.Life() == proc.Stopped })
	// This is a pulse of format 7, and too fresh to be taken for a frozen one's.
	const pulse = `{"pid":%d,"awake":%d,"built":"2999-01-01T00:00:00Z"}`
	w.Write(lock, fmt.Sprintf(pulse, older.PID, proc.Now().Awake+time.Hour))
	w.OK("job", "list")
	w.Await("another supervisor", func() bool { return older.Life() == proc.Gone && w.Supervisor().PID != 0 })
}
