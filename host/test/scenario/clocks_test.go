package scenario

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestTheBudgetComesFromTheFlagThenTheVariableThenTheFiles(t *testing.T) {
	w := rig.OnTmux(t)
	budget := func(w *rig.World, flags ...string) float64 {
		return rig.JSON[view.Job](w, append([]string{"job", "submit", "--to", "human", "--prompt", "x", "--dry-run"},
			flags...)...).TimeoutSec
	}
	got := []float64{budget(w)}
	w.Configure("job_timeout: 10m")
	got = append(got, budget(w))
	w.Write("mam.yaml", "job_timeout: 500")
	got = append(got, budget(w), budget(w.With("MAM_JOB_TIMEOUT_S=-4")), budget(w.With("MAM_JOB_TIMEOUT_S=400")),
		budget(w.With("MAM_JOB_TIMEOUT_S=400"), "--timeout", "5m"))
	if [6]float64(got) != [6]float64{3600, 600, 500, 500, 400, 300} {
		t.Errorf("got %v", got)
	}
	w.With("MAM_JOB_TIMEOUT_S=NaN").Run("job", "list", "--json").Exits(0, "MAM_JOB_TIMEOUT_S is ignored", "[]")
}

func TestTheBudgetEndsAWorkingJobAndTheNextWaitsUntilTheAgentIsIdle(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	first := w.Submit(name, "@until go", "--timeout", "2")
	second := w.Submit(name, "next", "--timeout", "1h")
	w.Run("job", "wait", first).Exits(2, "wall_clock_timeout")
	w.Await("the second job to find the agent busy", func() bool { return w.Job(second).WaitingFor == job.Busy })
	w.Write("go", "")
	w.OK("job", "wait", second)
	w.Run("job", "logs", first).Exits(0, "refused second ending, completed")
	w.Run("job", "show", first).Exits(0, "--- Screen", "Job "+first+" from mam")
}

func TestSilenceEndsALostPointerOrAStoppedAgentAndNeverAWorkingOne(t *testing.T) {
	w := rig.OnTmux(t)
	lost, stopped, working := w.Create("--lose-enter", "99"), w.Create(), w.Create()
	slow := w.Submit(working, "@until go", "--idle-timeout", "3")
	frozen := w.Submit(stopped, "@sleep 1h", "--idle-timeout", "3")
	w.AwaitEvent(slow, "started")
	w.AwaitEvent(frozen, "started")
	w.Agent(stopped).Signal(syscall.SIGSTOP)
	w.Do(lost, "hello", "--idle-timeout", "3").Exits(2, "deadline_timeout", "never seen to take")
	w.Run("job", "wait", frozen).Exits(2, "deadline_timeout", "is stopped")
	w.Write("go", "")
	w.OK("job", "wait", slow)
}

func TestAnEndingWrittenInTimeWinsThoughNoSupervisorRan(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit("human", "decide", "--timeout", "3")
	deadline := w.Job(id).Deadline
	w.Await("the supervisor", func() bool { return w.Supervisor().PID != 0 })
	proc.End(t.Context(), 0, w.Supervisor())
	w.OK("report", ".mam/jobs/"+id, "completed", "--detail", "in time")
	w.Await("the deadline", func() bool { return time.Now().After(deadline) })
	w.Run("job", "wait", id).Exits(0, "in time")
}

func TestAWaiterAppliesTheClockAndReplacesAFrozenSupervisor(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_WAIT_GRACE_S=1")
	id := w.Submit(w.Create(), "@sleep 1h", "--timeout", "3")
	w.AwaitEvent(id, "started")
	frozen := w.Supervisor()
	frozen.Signal(syscall.SIGSTOP)
	w.Run("job", "wait", id).Exits(2, "wall_clock_timeout")
	if frozen.Life() != proc.Gone {
		t.Error("the frozen supervisor is still there")
	}
}

func TestAnAgentGetsOneExtensionUnderTheCapAndAPersonAnyNumber(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_JOB_EXTEND_CAP_S=100", "MAM_JOB_EXTEND_MAX=3")
	id := w.Submit(w.Create(), "@sleep 1h", "--timeout", "1000")
	w.AwaitEvent(id, "started")
	first := w.Job(id).Deadline
	ask := func(detail, answer string) {
		t.Helper()
		w.OK("report", ".mam/jobs/"+id, "progress", "--detail", detail)
		w.AwaitEvent(id, answer)
	}
	ask("extend_request:soon", "whole number")
	ask("extend_request:60", "extend_granted:60")
	ask("extend_request:60", "no progress was reported")
	ask("half way", "half way")
	ask("extend_request:60 for the tests", "extend_granted:40")
	ask("extend_request:1", "cap of 1m40s")
	w.OK("job", "extend", id, "1h")
	want := first.Add(time.Hour + 100*time.Second)
	if got, card := w.Job(id).Deadline, w.Read(".mam/jobs/"+id+"/job.json"); !got.Equal(want) ||
		!strings.Contains(card, want.Format(time.RFC3339Nano)) {
		t.Errorf("the deadline is %s, want %s; published: %s", got, want, card)
	}
}

func TestAUsageLimitPausesTheClocksAndTheAgentIsToldToGoOn(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_LIMIT_RESUME_S=1")
	name := w.Create()
	w.Do(name, "@limit 7s\n@say after the reset", "--timeout", "5").
		Exits(0, "stalled:limited", "clocks run again", "after the reset")
	w.Do(name, "@limit 7h").Exits(2, "usage_limited", "usage limit until 20")
	w.Do(name, "queued behind it").Exits(2, "usage_limited")
}
