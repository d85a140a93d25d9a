package scenario

import (
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/test/rig"
)

func TestARemoteResultSurvivesTheEventsThatFollowIt(t *testing.T) {
	m := twoMachines(t)
	worker := m.worker("shell")
	id := m.here.Submit("remote:shell", "echo $MAM_JOB_ID > mirror; "+untilGo+"echo the answer", "--validate",
		untilGo+"true")
	m.here.AwaitEvent(id, "started")
	m.there.Await("the mirror's id", func() bool { return m.there.Read("mirror") != "" })
	mirror := strings.TrimSpace(m.there.Read("mirror"))
	end(worker)
	m.there.Write("go", "")
	m.there.OK("job", "wait", mirror)
	m.there.OK("job", "verify", mirror, "--validate", "true")
	m.worker("shell")
	m.here.AwaitEvent(id, "verified on request")
	m.here.Write("go", "")
	if r := m.here.OK("job", "wait", id); !strings.Contains(r.Stdout, "the answer") {
		t.Errorf("the result is lost: %s", r)
	}
}

func TestAWorkerWithARelativeEnvFileRunsJobsAndEndsCleanlyOnASignal(t *testing.T) {
	m := twoMachines(t)
	m.there.Write(".env", "MAM_REMOTE_KEY="+string(m.broker.Config.Key))
	m.there = m.there.With("MAM_REMOTE_KEY=", "MAM_ENV_FILE=.env")
	worker := m.worker("shell")
	m.here.Do("remote:shell", "echo ran", "--queue-timeout", "15").Exits(0, "ran")
	m.there.Must(worker.Process.Signal(syscall.SIGTERM))
	worker.Result().Exits(0)
}

func TestAJobThatTheBrokerHangsUpOnStillEnds(t *testing.T) {
	m := twoMachines(t, "max_packet_size 4000")
	m.worker("shell")
	id := m.here.Submit("remote:shell", "echo "+strings.Repeat("x", 8000), "--timeout", "3", "--queue-timeout", "3")
	m.here.Run("job", "wait", id, "--for", (rig.Patience/2).String()).Exits(2, "wall_clock_timeout", "size")
}
