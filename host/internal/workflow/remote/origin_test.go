package remote_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
)

func TestAJobIsSteeredFromItsOriginAndRefusedAsALocalOneWouldBe(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		here, ctx := m.here, t.Context()
		m.worker("box")
		m.worker("empty")
		here.Ends(here.Submit("remote:empty", "hello"), "target_not_found", `session "empty" was not found`)

		id := here.Submit("remote:Box", "progress extend_request:20; question which one?")
		here.AwaitEvent(id, "question which one?")
		here.AwaitEvent(id, "on the worker: extend_granted:20")
		_, err := here.Jobs.Extend(ctx, here.Job(id), 100*time.Second)
		here.Must(err)
		_, err = here.Jobs.Reply(ctx, here.Job(id), []byte("둘째"))
		here.Must(err)
		here.Await("the reply's pointer", func() bool { return len(m.agent.Typed("reply-1.md")) > 0 })
		mirror := m.mirrors()[0]
		if reply := m.there.Text(mirror.ID, registry.Reply); reply != "둘째" {
			t.Errorf("the agent got %q", reply)
		}
		if mine, its := here.Job(id).Allowance(), mirror.Allowance(); mine != 3*time.Minute || its != mine {
			t.Errorf("the origin allows %s, and the worker %s", mine, its)
		}
		here.Must(sim.Report(mirror, job.Done, "done"))
		here.Ends(id, "completed")

		slow := here.Submit("remote:box", "started; work 1h")
		here.AwaitEvent(slow, "started")
		_, err = here.Jobs.Cancel(ctx, slow, "no longer wanted")
		here.Must(err)
		here.Ends(here.Submit("remote:box", "completed free again"), "free again")
		m.there.Ends(m.mirrors()[1].ID, "cancelled", "ended at its origin: no longer wanted")

		here.Pass(10 * time.Second)
		if brokers, err := here.Registry.Brokers(ctx); len(brokers) > 0 || err != nil {
			t.Errorf("the broker's secrets outlast its jobs: %v, %v", brokers, err)
		}
	})
}

func TestAJobThatNoWorkerTakesEndsByItsQueueTimeOut(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.here.Terms.Queue = 10 * time.Second
		j := m.here.Ends(m.here.Submit("remote:nobody", "hello"), "target_not_found", "is `mam worker` running")
		lasted(t, j.Created, j, m.here.Terms.Queue)
	})
}

func TestAnOutageIsNoSilenceAndBothSidesCatchUp(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		here := m.here
		here.Terms.Idle = 6 * time.Second
		stop := m.worker("box")
		id, mirror := m.started()
		m.broker.Stop()
		_, err := here.Jobs.Submit(t.Context(), here.Request("remote:box", "never"))
		if !errors.Is(err, mqtt.ErrUnavailable) || !strings.Contains(err.Error(), "nothing was submitted") {
			t.Errorf("a submit in the outage gave %v", err)
		}
		stop()
		here.Must(sim.Report(mirror, job.Done, "caught up"))
		here.Pass(3 * here.Terms.Idle)
		if !here.Job(id).Open() || here.Count(id, "outage") != 1 {
			t.Fatalf("in the outage: %q", here.Story(id))
		}
		m.broker.Start()
		m.worker("box")
		here.Ends(id, "completed: caught up")
		if len(m.mirrors()) != 1 || len(m.agent.Typed("")) != 1 {
			t.Errorf("the worker has %d jobs, and typed %q", len(m.mirrors()), m.agent.Typed(""))
		}
	})
}

func TestADeadWorkerIsSilence(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.here.Terms.Idle = 8 * time.Second
		stop := m.worker("box")
		id, _ := m.started()
		m.here.Pass(2 * m.here.Terms.Idle)
		stop()
		j := m.here.Ends(id, "deadline_timeout", "although the broker is up")
		lasted(t, j.Remote.Contact, j, m.here.Terms.Idle)
		if j.Ended.Sub(j.Created) < 2*m.here.Terms.Idle {
			t.Error("it ended while its worker ran")
		}
	})
}

func TestOnlyTheBudgetEndsAJobInAnOutage(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.here.Terms.Budget, m.here.Terms.Idle = 15*time.Second, 4*time.Second
		m.worker("box")
		id, mirror := m.started()
		m.broker.Stop()
		j := m.here.Ends(id, "wall_clock_timeout", "the broker has been out since")
		// The origin leaves the worker five seconds to say so itself.
		lasted(t, mirror.Delivered, j, 20*time.Second)
	})
}

func TestAResultSurvivesTheEventsThatFollowIt(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		here := m.here
		stop := m.worker("box")
		id, mirror := m.started()
		// An open child keeps the job open while the later events come in.
		req := here.Request(job.Human, "a child")
		req.Parent = id
		child := here.Send(req)
		stop()
		here.Must(sim.Report(mirror, job.Done, "the answer"))
		m.there.Ends(mirror.ID, "completed")
		_, err := m.there.Jobs.Revise(t.Context(), m.there.Job(mirror.ID), func(c *job.Change) { c.Note("afterwards") })
		here.Must(err)
		m.worker("box")
		here.AwaitEvent(id, "on the worker: afterwards")
		here.Must(sim.Report(here.Job(child), job.Done, ""))
		here.Ends(id, "completed")
		if result := here.Text(id, registry.Result); result != "the answer" {
			t.Errorf("the result is %q", result)
		}
	})
}
