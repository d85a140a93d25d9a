package dispatch_test

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
)

func TestAQueueWaitsForItsLostAgentAndKeepsItsOrder(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		running := w.Submit("a", "started; work 1h")
		queued := []job.ID{w.Submit("a", "completed 0"), w.Submit("a", "completed 1"), w.Submit("a", "completed 2")}
		w.AwaitEvent(running, "started")
		agent.Die()
		w.Ends(running, "agent_exited")
		toldOnce(w, "`mam resume a` reopens it")
		resumed := w.Restart("a", sim.Obeys)
		inOrder(w, queued...)
		typed(w, resumed, "", len(queued))
	})
}

func TestALostSessionsJobEndsByItsQueueTimeOut(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		w.AwaitEvent(w.Submit("a", "started; work 1h"), "started")
		w.Terms.Queue = 4 * time.Second
		hasty := w.Submit("a", "completed")
		agent.Die()
		j := w.Ends(hasty, "target_not_found", "not resumed within 4s")
		took(w, "the time-out", loggedAt(w, hasty, "mam resume a"), j.Ended, w.Terms.Queue, 0)
	})
}
