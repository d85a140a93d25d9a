package scenario

import (
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestTheBudgetComesFromTheFlagThenTheVariableThenTheFiles(t *testing.T) {
	w := rig.OnTmux(t)
	budget := func(w *rig.World, flags ...string) float64 {
		submit := []string{"job", "submit", "--to", "human", "--prompt", "x", "--dry-run"}
		return rig.JSON[view.Job](w, append(submit, flags...)...).TimeoutSec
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

func TestAJobIsHeldToItsSubmittersSettingsAndCanBeExtended(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.With(
		"MAM_WAIT_GRACE_S=4", "MAM_CHILD_WAIT_S=5", "MAM_JOB_EXTEND_MAX=6", "MAM_JOB_EXTEND_CAP_S=7",
		"MAM_LIMIT_WAIT_S=8", "MAM_LIMIT_RESUME_S=9", "MAM_STALL_WATCH=0", "MAM_STALL_IDLE_S=10",
		"MAM_STALL_HERDR_FAIL_S=11", "MAM_RETRY_AFTER_S=12", "MAM_ANSWER_WAIT_S=13",
	).Submit("human", "decide", "--timeout", "1h", "--idle-timeout", "2", "--queue-timeout", "3")
	w.OK("report", ".mam/jobs/"+id, "progress", "--detail", "extend_request:60")
	w.AwaitEvent(id, "extend_granted:7")
	w.OK("job", "extend", id, "2h")

	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	j, err := r.Job(t.Context(), job.ID(id))
	w.Must(err)
	const s = time.Second
	want := job.Terms{
		Budget: time.Hour, Idle: 2 * s, Queue: 3 * s, Grace: 4 * s, ChildWait: 5 * s,
		ExtendMax: 6, ExtendCap: 7 * s, LimitWait: 8 * s, LimitResume: 9 * s, AnswerWait: 13 * s,
		Stall: stall.Settings{Off: true, IdleAfter: 10 * s, LostAfter: 11 * s, RetryAfter: 12 * s},
	}
	if j.Terms != want {
		t.Errorf("its terms are %+v", j.Terms)
	}
	if allowed := w.Job(id).Deadline.Sub(j.Delivered); allowed != 3*time.Hour+7*s {
		t.Errorf("it is allowed %s", allowed)
	}
}

func TestAWaiterAppliesTheClockPastAFrozenSupervisorAndAFrozenAgentRunsOutOfTime(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_WAIT_GRACE_S=0.5")
	name := w.Create()
	late := w.Submit(name, "@until go", "--timeout", "3")
	awaitStarted(w, late)
	frozen := w.Supervisor()
	watchdogOf(w, frozen).Signal(syscall.SIGSTOP)
	frozen.Signal(syscall.SIGSTOP)
	w.Run("job", "wait", late).Exits(2, "wall_clock_timeout")
	if frozen.Life() != proc.Gone {
		t.Error("the frozen supervisor is still there")
	}

	next := w.Submit(name, "@sleep 1h", "--idle-timeout", "3")
	w.Await("the next job to find the agent busy", func() bool { return w.Job(next).WaitingFor == job.Busy })
	w.Write("go", "")
	waiter := w.Start("job", "wait", next)
	waiter.AwaitStderr("started")
	onRecord(w, name).Run.Agent.Signal(syscall.SIGSTOP)
	w.Run("job", "logs", late).Exits(0, "refused second ending, completed")
	waiter.Result().Exits(2, "deadline_timeout", "is stopped")
	w.Run("job", "show", next).Exits(0, "--- Screen", "Job "+next+" from mam")
}
