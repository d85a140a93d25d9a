package scenario

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/mqtt/mqtttest"
	"mam.local/mam/host/internal/proc"
)

// Each of the four crossings takes longer than the broker has to answer a small message.
func TestALargePromptAndResultCrossSlowLinksOnce(t *testing.T) {
	const size, megabit = 1_000_000, 125_000
	m := twoMachines(t)
	here, there := m.broker.Slow(megabit), m.broker.Slow(megabit)
	m.here, m.there = m.here.With(here.Variable), m.there.With(there.Variable)
	m.here.CommandLimit *= 3
	m.there.CommandLimit *= 3
	m.there.Configure("workers: {echo: {command: cat}}")
	worker := m.worker("echo")

	prompt := strings.Repeat("x", size) + "\n"
	done := m.here.Run("job", "submit", "--to", "remote:echo", "--prompt-file", m.here.Write("prompt", prompt), "--wait")
	if done.Exits(0).Stdout != prompt {
		t.Errorf("the result has %d bytes", len(done.Stdout))
	}
	// Whatever else the worker meant to send is ahead of this job's events.
	m.here.Do("remote:echo", "and a small one").Exits(0, "and a small one")
	if said := done.Stderr + end(worker).Stderr; strings.Contains(said, "outage") || there.Connections.Load() != 1 {
		t.Errorf("the link was dropped:\n%s", said)
	}
	for side, link := range map[string]*mqtttest.SlowLink{"origin": here, "worker": there} {
		if carried := link.Carried.Load(); carried > size*5/2 {
			t.Errorf("the %s's link carried %d bytes for two texts of %d", side, carried, size)
		}
	}
}

func TestALargeResultThatNobodyHeardIsSentOnceMore(t *testing.T) {
	m := twoMachines(t)
	worker := m.worker("shell")
	id := m.here.Submit("remote:shell", untilGo+"yes | head -c 100000")
	m.here.AwaitEvent(id, "started")
	proc.End(t.Context(), 0, m.here.Supervisor())
	m.there.Write("go", "")
	worker.AwaitStderr("completed")

	overheard := m.broker.Sub("python/mqtt/jobs/" + id + "/events")
	if result := m.here.Run("job", "wait", id).Exits(0).Stdout; len(result) != 100000 {
		t.Errorf("the result has %d bytes", len(result))
	}
	overheard.Await(`"event":"completed"`)
	if first := overheard.Messages()[0]; !strings.Contains(string(first.Payload), `"event":"heartbeat"`) {
		t.Errorf("the worker did not first learn whether the result was lost: %.200s", first)
	}
}

func TestAResultThatTheBrokerDropsEndsItsJobAsSilenceDoes(t *testing.T) {
	m := twoMachines(t, "message_size_limit 50000")
	m.worker("shell")
	m.here.Do("remote:shell", "yes | head -c 100000", "--idle-timeout", "6", "--timeout", "30").Exits(2, "deadline_timeout")
}
