package scenario

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

// machines are two worlds that share nothing but a broker.
type machines struct {
	here, there *rig.World
	broker      *mqtttest.Broker
}

func twoMachines(t *testing.T) machines {
	t.Parallel()
	broker := mqtttest.New(t)
	m := machines{
		rig.New(t, mux.Tmux).With(broker.Environ()...), rig.New(t, mux.Tmux).With(broker.Environ()...), broker,
	}
	m.there.Configure("workers: {shell: {command: sh}}")
	return m
}

func (m machines) worker(name string) *rig.Command {
	worker := m.there.Start("worker", "--name", name)
	worker.AwaitStderr("Serving")
	return worker
}

func end(c *rig.Command) rig.Result {
	_ = c.Process.Signal(os.Kill) // it may have ended by itself
	return c.Result()
}

const untilGo = "until test -f go; do sleep 0.05; done; "

func TestARemoteSessionDoesJobsAsALocalOneWould(t *testing.T) {
	m := twoMachines(t)
	worker := m.worker("box")
	m.there.OK("create", "box", "--agent", "example")
	id := m.here.Submit("remote:Box", "@progress extend_request:60\n@question which one?\n"+
		"@sh cat \"$REPORT_BOX/reply-1.md\"; env", "--timeout", "1000", "--validate", "grep -q 둘째")
	m.here.Run("job", "wait", id).Exits(7, "which one?", "extend_granted:60")
	m.here.Run("status").Exits(0, "remote:box", id)
	m.here.OK("job", "extend", id, "100")
	m.here.OK("job", "reply", id, "둘째")
	done := m.here.Run("job", "wait", id, "--json").Exits(0, "둘째", "extended by 1m40s", `"extended_sec": 160`)
	m.here.Run("loop", "--task", "x", "--reviewer", "remote:box").Exits(1, "cannot be in a loop")

	shown := done.Stdout + done.Stderr + end(worker).Stderr + m.here.Read(m.here.State+"/"+supervisor.LogFile)
	for _, secret := range []string{string(m.broker.Config.Key), string(m.broker.Config.Password)} {
		if strings.Contains(shown, secret) {
			t.Errorf("a secret is shown in %s", shown)
		}
	}
}

func TestAWorkerNeedsAKeyAndANameOfItsOwnAndRunsItsCommandWithinBounds(t *testing.T) {
	m := twoMachines(t)
	m.there = m.there.With("MAM_REMOTE_KEY=")
	m.there.Run("worker", "--name", "shell").Exits(1, "MAM_REMOTE_KEY")
	m.there.Write(".env", "MAM_REMOTE_KEY="+string(m.broker.Config.Key))
	m.there = m.there.With("MAM_ENV_FILE=.env")
	m.there.Run("worker", "--name", "a/#").Exits(1, "cannot name a worker")
	first := m.worker("shell")
	m.there.Run("worker", "--name", "shell").Exits(1, "already serves")
	m.here.Run("worker", "--name", "shell").Exits(1, fmt.Sprintf("(pid %d)", first.Process.Pid))

	m.here.Do("remote:shell", "echo no such file >&2; exit 3").Exits(1, "exit status 3", "no such file")
	m.here.Do("remote:shell", "sleep 600 & echo $! > child; wait", "--timeout", "2").Exits(2, "wall_clock_timeout")
	pid, err := strconv.Atoi(strings.TrimSpace(m.there.Read("child")))
	m.there.Must(err)
	m.there.Await("the command's child to be killed", func() bool {
		info, err := proc.Find(pid)
		return err != nil || info.Life == proc.Gone
	})
	m.there.Must(first.Process.Signal(syscall.SIGTERM))
	first.Result().Exits(0)
}

func TestACommandGetsNoSecretAndOutlivesItsWorkerAndTheBroker(t *testing.T) {
	m := twoMachines(t)
	worker := m.worker("shell")
	const answer = `echo "안녕 [$MAM_REMOTE_KEY$MQTT_PASSWORD]"; yes | head -c 100000`
	id := m.here.Submit("remote:shell", "echo run $MAM_JOB_ID >> runs; "+untilGo+answer)
	m.here.AwaitEvent(id, "started")
	m.broker.Stop()
	m.here.Do("remote:shell", "echo never").Exits(3, "nothing was submitted")
	end(worker)
	m.there.Write("go", "")
	m.here.AwaitEvent(id, "outage")
	m.broker.Start()
	m.worker("shell")
	if result := m.here.Run("job", "wait", id).Exits(0, "안녕 []").Stdout; len(result) < 100000 {
		t.Errorf("the result has %d bytes", len(result))
	}
	mirror := rig.JSON[[]view.Job](m.there, "job", "list")[0].JobID
	if runs := m.there.Read("runs"); runs != "run "+string(mirror)+"\n" {
		t.Errorf("it ran %q", runs)
	}
}

func TestBadMessagesAreDroppedAndLoggedAlsoAfterARestart(t *testing.T) {
	m := twoMachines(t)
	const orders = "mam/workers/shell/orders"
	worker, overheard := m.worker("shell"), m.broker.Sub("#")
	id := m.here.Submit("remote:shell", "echo run >> runs; "+untilGo+"echo genuine")
	dispatch, started := overheard.Await(`"event":"dispatch"`), overheard.Await(`"event":"started"`)
	if _, err := job.ParseEvent(started.Payload, job.ID(id)); err != nil ||
		started.Topic != "python/mqtt/jobs/"+id+"/events" || started.QoS != 1 {
		t.Errorf("%v: %s", err, started)
	}
	// resigned is a message as someone who has the key could send it.
	resigned := func(original mqtttest.Message, age time.Duration, replacements ...string) []byte {
		return signedAt(m.here, original, m.broker.Config.Key, time.Now().Add(-age), replacements...)
	}

	end(worker)
	worker = m.worker("shell")
	for _, bad := range []struct {
		reason  string
		payload func() []byte
	}{
		{"replayed", func() []byte { return dispatch.Payload }},
		{"forged", func() []byte { return bytes.ReplaceAll(dispatch.Payload, []byte(id), []byte("0a1b2c3d")) }},
		{"expired", func() []byte { return resigned(dispatch, time.Hour, id, "0a1b2c3d") }},
		{"other version", func() []byte {
			return resigned(dispatch, 0, id, "0a1b2c3d", `"schema_version":1`, `"schema_version":2`)
		}},
		{"oversized", func() []byte { return make([]byte, 33<<20) }},
		{"repeated", func() []byte { return resigned(dispatch, -time.Second) }},
	} {
		m.broker.Pub(orders, bad.payload())
		worker.AwaitStderr(bad.reason)
	}

	m.here.AwaitEvent(id, "started")
	proc.End(t.Context(), 0, m.here.Supervisor())
	m.here.OK("job", "list")
	for reason, payload := range map[string][]byte{
		"replayed": started.Payload,
		"forged":   bytes.ReplaceAll(started.Payload, []byte("started"), []byte("completed")),
	} {
		m.here.Await(reason, func() bool {
			m.broker.Pub(started.Topic, payload)
			return strings.Contains(m.here.Read(m.here.State+"/"+supervisor.LogFile), reason)
		})
	}
	m.there.Write("go", "")
	m.here.Run("job", "wait", id).Exits(0, "genuine")
	if runs := m.there.Read("runs"); runs != "run\n" || m.here.Logged(id, "started") != 1 {
		t.Errorf("it ran %q: %+v", runs, m.here.Events(id))
	}
}
