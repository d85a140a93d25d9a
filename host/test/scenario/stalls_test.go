package scenario

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
)

// notified makes the world's jobs tell a file of their stalls and endings.
func notified(w *rig.World) func() string {
	w.Configure("notify_command: cat >> " + w.Dir + "/told")
	return func() string { return w.Read(w.Dir + "/told") }
}

func TestAnIdleAgentIsNudgedOnceAndThePersonIsTold(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_STALL_IDLE_S=1")
	told, name := notified(w), w.Create()
	id := w.Submit(name, "@quit\n@say reminded")
	w.Run("job", "wait", id).Exits(0, "stalled:idle", "reminded")
	w.Run("job", "show", id).Exits(0, "--- Screen")
	w.Await("the notices", func() bool {
		return strings.Contains(told(), `"detail":"stalled:idle`) && strings.Contains(told(), `"event":"completed"`)
	})

	stubborn := w.Submit(name, "@quit\n@quit", "--timeout", "6")
	w.Run("job", "wait", stubborn).Exits(2, "wall_clock_timeout")
	if nudges := strings.Count(transcript(w), stubborn+" from mam: if the task"); nudges != 1 ||
		w.Logged(stubborn, "stalled:idle") != 1 {
		t.Errorf("%d nudges: %+v", nudges, w.Events(stubborn))
	}
}

func TestNoNudgeWithBackgroundWorkOrWithTheWatchOff(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_STALL_IDLE_S=1")
	busy := w.Submit(w.Create(), "@sh sleep 600 >/dev/null 2>&1 &\n@quit", "--timeout", "5")
	off := w.With("MAM_STALL_WATCH=0").Submit(w.Create(), "@quit", "--timeout", "5")
	if r := w.Run("job", "wait", busy, off).Exits(2); strings.Contains(r.Stderr, "stalled:") ||
		strings.Contains(transcript(w), "if the task") {
		t.Errorf("nudged: %s", r)
	}
}

func TestAnAPIErrorIsRetried(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_RETRY_AFTER_S=0.1")
	w.Do(w.Create(), "@api-error\n@api-error\n@say third time").Exits(0, "retry 2 of 3", "third time")
}

func TestJobsWaitForALoginAndThePersonIsToldOnce(t *testing.T) {
	w := rig.OnTmux(t)
	told, name := notified(w), w.Create()
	first, second := w.Submit(name, "@login"), w.Submit(name, "@say logged in")
	w.AwaitEvent(first, "stalled:blocked")
	w.OK("job", "cancel", first)
	w.AwaitEvent(second, "stalled:blocked")
	if j := w.Job(second); j.WaitingFor != job.Login {
		t.Errorf("got %+v", j.Job)
	}
	w.Enter(name, "/login")
	w.Run("job", "wait", second).Exits(0, "logged in")
	w.Await("the last notice", func() bool { return strings.Contains(told(), `"event":"completed"`) })
	if strings.Count(told(), "stalled:blocked") != 1 {
		t.Errorf("told:\n%s", told())
	}
}

func TestALostMultiplexerIsReportedAndPickedUpAgain(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		id := w.With("MAM_STALL_HERDR_FAIL_S=1").Submit(w.Create(), "@until go")
		w.AwaitEvent(id, "started")
		socket := w.Mux.Server.Socket
		w.Must(os.Rename(socket, socket+".away"))
		w.AwaitEvent(id, "stalled:watch_lost")
		w.Must(os.Rename(socket+".away", socket))
		w.AwaitEvent(id, "can be seen again")
		w.Write("go", "")
		if r := w.OK("job", "wait", id); strings.Count(r.Stderr, "stalled:") != 2 {
			t.Errorf("want an error and a loss: %s", r)
		}
	})
}

func TestReconcileWatchRecordsDriftAsItHappens(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	watcher := w.Start("reconcile", "--watch")
	watcher.AwaitStderr("Watching")
	w.Enter(name, "/exit")
	w.Await("the record", func() bool { return w.Session(name).Status == "exited" })
	w.Must(watcher.Process.Signal(os.Interrupt))
	watcher.Result().Exits(0)
}

func TestADraftThatHoldsUpAJobIsToldOf(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_STALL_IDLE_S=1")
	told, name := notified(w), w.Create()
	id := w.Submit(name, "@until go\n@quit\n@say reminded")
	w.AwaitEvent(id, "started")
	w.Type(name, "my own words")
	w.AwaitScreen(name, "my own words")
	w.Write("go", "")
	w.Await("the notice", func() bool { return strings.Contains(told(), "stalled:draft") })
	for _, command := range [][]string{{"log"}, {"top"}, {"job", "show", id}} {
		w.Run(command...).Exits(0, "holds a draft", "mam attach "+name)
	}
	w.Mux.Tmux("send-keys", "-t", w.Session(name).Pane, "C-u")
	w.Run("job", "wait", id).Exits(0, "reminded")
}

func TestACancelEndsTheCommandsOfItsOwnJobOnly(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a keeper adopt the agent's orphans")
	}
	w := rig.OnTmux(t)
	name := w.Create()
	leave := func(file string) (string, proc.ID) {
		id := w.Submit(name, "@sh sleep 600 >/dev/null 2>&1 & echo $! > "+file+"\n@until go")
		w.Await("the command", func() bool { return strings.HasSuffix(w.Read(file), "\n") })
		pid, err := strconv.Atoi(strings.TrimSpace(w.Read(file)))
		w.Must(err)
		info, err := proc.Find(pid)
		w.Must(err)
		return id, info.ID
	}
	gate := w.Write("go", "")
	done, earlier := leave("earlier")
	w.OK("job", "wait", done)
	w.Must(os.Remove(gate))
	cancelled, own := leave("own")
	w.OK("job", "cancel", cancelled)
	w.Do(name, "@say next").Exits(0, "next")
	if own.Life() != proc.Gone || earlier.Life() != proc.Alive {
		t.Errorf("the cancelled job's command is %s, and the earlier job's is %s", own.Life(), earlier.Life())
	}
}
