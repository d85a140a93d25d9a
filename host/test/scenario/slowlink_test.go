package scenario

import (
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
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
	done := m.here.Run("job", "submit", "--to", "remote:echo", "--prompt-file",
		m.here.Write("prompt", prompt), "--wait")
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
	// The first heartbeat shows the loss, and the next announces the new copy.
	if second := overheard.Messages()[1]; !strings.Contains(string(second.Payload), `"event":"heartbeat"`) {
		t.Errorf("the worker did not first learn whether the result was lost: %.200s", second)
	}
}

func TestAResultThatIsCrossingOutlastsTheBudget(t *testing.T) {
	m := twoMachines(t)
	m.here = m.here.With(m.broker.Slow(40_000).Variable)
	m.worker("shell")
	// JSON spells each of these with six bytes.
	const prompt = `head -c 100000 /dev/zero | tr '\0' '<'`
	done := m.here.Do("remote:shell", prompt, "--timeout", "8", "--queue-timeout", "60").Exits(0)
	if len(done.Stdout) < 100000 {
		t.Errorf("the result has %d bytes", len(done.Stdout))
	}
}

func TestAResultThatTheBrokerRefusesEndsItsJobAndIsSeldomSent(t *testing.T) {
	for _, limit := range []string{"message_size_limit", "max_packet_size"} {
		t.Run(limit, func(t *testing.T) {
			m := twoMachines(t, limit+" 50000")
			link := m.broker.Slow(1 << 30)
			m.there = m.there.With(link.Variable)
			m.worker("shell")
			overheard := m.broker.Sub("python/mqtt/jobs/#")
			m.here.Do("remote:shell", `head -c 70000 /dev/zero | tr '\0' x`, "--idle-timeout", "8").
				Exits(2, "deadline_timeout", "limit on a message's size")
			// The origin stops asking once it has heard the ending, which now comes without its result.
			overheard.Await(`"event":"completed"`)
			if carried, links := link.Carried.Load(), link.Connections.Load(); carried > 8*70000 || links > 8 {
				t.Errorf("the worker sent %d bytes over %d connections", carried, links)
			}
		})
	}
}

func TestAnEventBehindALostResultDoesNotHaveItSentWithoutPause(t *testing.T) {
	m := twoMachines(t, "message_size_limit 50000")
	link := m.broker.Slow(1 << 30)
	m.there = m.there.With(link.Variable)
	m.there.OK("create", "box", "--agent", "example")
	worker := m.worker("box")
	// The example agent adds an ending of its own to this one.
	const report = `"$REPORT_MAM" report "$REPORT_BOX" completed --file big`
	id := m.here.Submit("remote:box", "@sh yes abcdefg | head -c 70000 > big; "+report,
		"--idle-timeout", "8", "--timeout", "30")
	worker.AwaitStderr("completed")
	local := rig.JSON[[]struct {
		ID string `json:"job_id"`
	}](m.there, "job", "list")[0].ID
	m.there.Await("the second ending", func() bool {
		m.there.OK("job", "show", local)
		return slices.ContainsFunc(m.there.Events(local), func(e job.Event) bool { return e.Data.Refused })
	})
	m.here.Run("job", "wait", id).Exits(2, "deadline_timeout")
	if carried := link.Carried.Load(); carried > 12*70000 {
		t.Errorf("the worker sent %d bytes", carried)
	}
}
