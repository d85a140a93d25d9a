package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig"
)

func TestAQueueWaitsForItsLostAgentAndKeepsItsOrder(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		for loss, kill := range map[string]func(){
			"agent": func() { w.Agent(name).Signal(syscall.SIGKILL) },
			"everything": func() {
				all := w.Processes()
				for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
					for _, id := range all {
						id.Signal(sig)
					}
				}
				proc.Await(t.Context(), rig.Patience, all...)
			},
		} {
			running := w.Submit(name, "@sleep 10m")
			w.AwaitEvent(running, "started")
			var queued []string
			for n := range 3 {
				queued = append(queued, w.Submit(name, fmt.Sprintf("@sh echo %d >> %s", n, loss)))
			}
			kill()
			w.Run("job", "wait", running).Exits(1, "agent_exited")
			w.AwaitEvent(queued[0], "mam resume "+name)
			w.Run("reconcile") // it exits 3 if the multiplexer has gone
			w.Run("status").Exits(0, "+3 queued", "its jobs wait")
			w.OK("resume", "--all")
			w.OK(append([]string{"job", "wait"}, queued...)...)
			if order := w.Read(loss); order != "0\n1\n2\n" {
				t.Errorf("after the loss of %s, the jobs wrote %q", loss, order)
			}
		}
	})
}

func TestALostSessionsJobsEndByTheirQueueTimeOutOrByAStop(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.AwaitEvent(w.Submit(name, "@sleep 10m"), "started")
	hasty, patient := w.Submit(name, "@say 1", "--queue-timeout", "1s"), w.Submit(name, "@say 2")
	w.Agent(name).Signal(syscall.SIGKILL)
	w.Run("job", "wait", hasty).Exits(1, "target_not_found", "not resumed within 1s")
	w.AwaitEvent(patient, "mam resume")
	w.OK("stop", name)
	if j := w.Job(patient); j.Label != job.TargetNotFound {
		t.Errorf("%+v", j)
	}
}

func TestAResumeReturnsThoughALongJobIsNextInTheQueue(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.AwaitEvent(w.Submit(name, "@sleep 10m"), "started")
	long := w.Submit(name, "@sleep 10m")
	agent := w.Agent(name).ID
	agent.Signal(syscall.SIGKILL)
	awaitGone(w, "the agent", agent)
	w.OK("resume", name)
	w.AwaitEvent(long, "started")
}

func TestAFinishedRunIsOutOfTheWayAndStillResumable(t *testing.T) {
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
}

func TestALoopWaitsForAReviewerThatWasLost(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:implement:1) hold; echo two > tracked;; a:review:1) echo '[VERDICT: PASS]';;`, "a")
	w.OK("loop", "--task", tm.task, "--detach")
	tm.awaitStep("c:implement:1")
	reviewer := w.Agent("a").ID
	reviewer.Signal(syscall.SIGKILL)
	awaitGone(w, "the reviewer", reviewer)
	w.Write(w.Dir+"/go", "")
	w.Await("the review to be queued", func() bool { return w.Session("a").Queued == 1 })
	w.OK("resume", "--all")
	w.Run("loop", "wait").Exits(0, "passed")
}
