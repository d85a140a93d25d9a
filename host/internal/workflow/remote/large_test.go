package remote_test

import (
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
)

// echo returns a prompt of some size, which the agent gives back as its result.
func echo(size int, filler string) string { return "echo\n" + strings.Repeat(filler, size) }

func TestALargePromptAndResultCrossSlowLinksOnce(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		// Each of the four crossings outlasts several heartbeats, and several of the origin's reasons to ask again.
		const size = 256_000
		m.out.Speed, m.in.Speed = 32_000, 32_000
		m.worker("box")
		id := m.here.Submit("remote:box", echo(size, "x"))
		m.here.Ends(id, "completed")
		if result := m.here.Text(id, registry.Result); result != echo(size, "x") {
			t.Errorf("the result has %d bytes", len(result))
		}
		// Whatever else the worker meant to send is ahead of this job's events.
		m.here.Ends(m.here.Submit("remote:box", "completed and a small one"), "and a small one")
		if out, in := m.out.Carried.Load(), m.in.Carried.Load(); max(out, in) > size*5/2 {
			t.Errorf("the links carried %d and %d bytes for two texts of %d", out, in, size)
		}
	})
}

func TestALargeResultThatNobodyHeardIsSentOnceMore(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.worker("box")
		id, mirror := m.started()
		m.here.Supervisor.Kill()
		m.here.Must(sim.Report(mirror, job.Done, echo(100_000, "x")))
		m.here.Await("the result to leave", func() bool { return len(m.broker.Passed(`"event":"completed"`)) > 0 })
		notices := len(m.broker.Passed(`"result_bytes"`))
		m.here.Must(m.here.Supervisor.Ensure(t.Context()))
		m.here.Ends(id, "completed")
		result, copies := m.here.Text(id, registry.Result), m.broker.Passed(`"event":"completed"`)
		if result != echo(100_000, "x") || len(copies) != 2 {
			t.Errorf("the result has %d bytes, and was sent %d times", len(result), len(copies))
		}
		// The first heartbeat shows the loss, and the next announces the new copy.
		if more := len(m.broker.Passed(`"result_bytes"`)) - notices; more != 2 {
			t.Errorf("the worker did not first learn whether the result was lost: it sent %d notices", more)
		}
	})
}

func TestAResultThatIsCrossingOutlastsTheBudget(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.here.Terms.Budget, m.out.Speed = 8*time.Second, 40_000
		m.worker("box")
		id, mirror := m.started()
		// JSON spells each of these with six bytes.
		m.here.Must(sim.Report(mirror, job.Done, echo(100_000, "<")))
		j := m.here.Ends(id, "completed")
		if took := j.Ended.Sub(j.Delivered); took < 15*time.Second || len(m.here.Text(id, registry.Result)) < 100_000 {
			t.Errorf("after %s, the result has %d bytes", took, len(m.here.Text(id, registry.Result)))
		}
	})
}

func TestAResultThatTheBrokerRefusesEndsItsJobAndIsSeldomSent(t *testing.T) {
	const size, limit = 70_000, 50_000
	for name, c := range map[string]struct {
		dropOver, hangUpOver int
		// followed puts a second ending behind the result.
		followed bool
	}{
		"dropped":                 {dropOver: limit},
		"hung up on":              {hangUpOver: limit},
		"with an event behind it": {dropOver: limit, followed: true},
	} {
		t.Run(name, func(t *testing.T) {
			onTwoMachines(t, func(t *testing.T, m machines) {
				m.broker.DropOver, m.broker.HangUpOver = c.dropOver, c.hangUpOver
				m.here.Terms.Idle = 8 * time.Second
				m.worker("box")
				id, mirror := m.started()
				m.here.Must(sim.Report(mirror, job.Done, echo(size, "x")))
				most := int64(8)
				if c.followed {
					most = 12
					_ = sim.Report(mirror, job.Done, "again") // it is refused, and kept
				}
				m.here.Ends(id, "deadline_timeout", "limit on a message's size")
				// The origin stops asking once it has heard the ending, which now comes without its result.
				m.here.Await("the bare ending", func() bool { return !m.here.Job(id).Active() })
				if !m.here.Job(id).Remote.Over || c.followed && m.there.Count(mirror.ID, "completed") != 2 {
					t.Errorf("the origin has logged %q, and the worker %q", m.here.Story(id), m.there.Story(mirror.ID))
				}
				if carried, links := m.in.Carried.Load(), m.in.Connections.Load(); carried > most*size || links > 8 {
					t.Errorf("the worker sent %d bytes over %d connections", carried, links)
				}
			})
		})
	}
}

func TestAJobThatTheBrokerHangsUpOnStillEnds(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		m.broker.HangUpOver = 4000
		m.here.Terms.Budget, m.here.Terms.Queue = 10*time.Second, 10*time.Second
		m.worker("box")
		j := m.here.Ends(m.here.Submit("remote:box", echo(8000, "x")), "wall_clock_timeout", "size")
		lasted(t, j.Created, j, 10*time.Second)
	})
}
