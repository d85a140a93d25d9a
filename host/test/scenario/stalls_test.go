package scenario

import (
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

func TestAJobIsSeenThroughAnAPIErrorAUsageLimitAndALapsedLogin(t *testing.T) {
	w := rig.OnTmux(t)
	told, name := notified(w), w.Create()
	w.With("MAM_RETRY_AFTER_S=0.1", "MAM_LIMIT_RESUME_S=0.1").Do(name, "@api-error\n@limit 1s\n@say went on").
		Exits(0, "retry 1 of 3", "stalled:limited", "clocks run again", "went on")

	first, second := w.Submit(name, "@login"), w.Submit(name, "@limit 7h")
	w.Await("the notice", func() bool { return strings.Contains(told(), `"detail":"stalled:blocked`) })
	w.OK("job", "cancel", first)
	w.AwaitEvent(second, "stalled:blocked")
	if j := w.Job(second); j.WaitingFor != job.Login {
		t.Errorf("got %+v", j.Job)
	}
	w.Enter(name, "/login")
	w.Run("job", "wait", second).Exits(2, "usage_limited", "usage limit until 20")
	w.Await("the last notice", func() bool { return strings.Contains(told(), "usage_limited") })
	if strings.Count(told(), "stalled:blocked") != 1 || !strings.Contains(told(), `"event":"completed"`) {
		t.Errorf("told:\n%s", told())
	}
}

// leaveCommand starts a job that leaves a command in the background and goes on with a script, and returns both.
func leaveCommand(w *rig.World, name, file, script string) (string, proc.ID) {
	id := w.Submit(name, "@sh sleep 600 >/dev/null 2>&1 & echo $! > "+file+"\n"+script)
	w.Await("the command", func() bool { return strings.HasSuffix(w.Read(file), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(w.Read(file)))
	w.Must(err)
	info, err := proc.Find(pid)
	w.Must(err)
	return id, info.ID
}

func TestAnIdleAgentIsNudgedOnlyWithNoDraftOrBackgroundWorkAndACancelEndsOnlyItsOwn(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_STALL_IDLE_S=0.5")
	told, name := notified(w), w.Create()
	id := w.Submit(name, "@until go\n@quit\n@say reminded")
	awaitStarted(w, id)
	w.Type(name, "my own words")
	w.AwaitScreen(name, "my own words")
	w.Write("go", "")
	w.Await("the notice", func() bool { return strings.Contains(told(), "stalled:draft") })
	for _, command := range [][]string{{"log"}, {"top"}, {"job", "show", id}} {
		w.Run(command...).Exits(0, "holds a draft", "mam attach "+name)
	}
	w.Mux.Tmux("send-keys", "-t", onRecord(w, name).Run.Pane.ID, "C-u")
	w.Run("job", "wait", id).Exits(0, "stalled:idle", "reminded")
	w.Run("job", "show", id).Exits(0, "--- Screen")
	w.Await("the notice", func() bool { return strings.Contains(told(), `"detail":"stalled:idle`) })

	if runtime.GOOS != "linux" {
		return // only Linux lets a keeper adopt the agent's orphans
	}
	resting, earlier := leaveCommand(w, name, "earlier", "@quit")
	waiter := w.Start("job", "wait", resting)
	waiter.AwaitStderr("has work in the background")
	w.OK("report", ".mam/jobs/"+resting, "completed")
	r := waiter.Result().Exits(0)
	if strings.Contains(r.Stderr, "stalled:") || strings.Contains(transcript(w), resting+" from mam: if the task") {
		t.Errorf("nudged: %s", r)
	}

	cancelled, own := leaveCommand(w, name, "own", "@sleep 1h")
	w.OK("job", "cancel", cancelled)
	w.Do(name, "@say next").Exits(0, "next")
	if own.Life() != proc.Gone || earlier.Life() != proc.Alive {
		t.Errorf("the cancelled job's command is %s, and the earlier job's is %s", own.Life(), earlier.Life())
	}
}
