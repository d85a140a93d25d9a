package scenario

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/fleettest"
)

// slowOnBig has the first task's creator wait there, until the test lets it go.
const slowOnBig = `t1:implement:1) echo $WHERE > t1; test $WHERE = origin || hold go;;`

// awaitReport waits until an agent on the worker has finished a step.
func (p pair) awaitReport() {
	p.T.Helper()
	p.Await("a report on the worker", func() bool {
		return slices.ContainsFunc(rig.JSON[[]view.Job](p.big, "job", "list", "-A"), func(j view.Job) bool {
			return j.Status == job.Completed && strings.HasPrefix(j.Title, "Step:")
		})
	})
}

func TestALeaseRunsOutOnASilentWorkerWhoseLateResultIsFencedOff(t *testing.T) {
	p := newPair(t, slowOnBig+`t2:implement:1) echo $WHERE > t2;;`).withShortLeases()
	worker := p.serve()
	p.add("One")
	p.add("Two", "--hold")
	p.add("Keeps the run open", "--agent", "example", "--after", "t1", "--acceptance", "@sh until test -e "+p.Dir+
		"/over; do sleep 0.05; done")
	p.run("--agent remote:big,example --parallel 2 --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	// A worker that is lost before the origin has heard its agent begin counts as unable, until it has done a step.
	p.Await("the origin to hear of that", func() bool {
		return slices.ContainsFunc(rig.JSON[[]view.Job](p.World, "job", "list"), func(j view.Job) bool {
			return j.Status == job.Running && j.Agent == "remote:big" && !j.StartedAt.IsZero()
		})
	})
	p.Must(worker.Process.Signal(syscall.SIGSTOP))
	p.let("go")
	p.awaitStatus(1, task.Merged)
	p.Run("task", "list").Exits(0, "remote:big cannot be reached")

	p.Must(worker.Process.Signal(syscall.SIGCONT))
	p.Await("the worker to be back", func() bool { return len(p.theRun().Outages) == 0 })
	p.OK("task", "release", "t2")
	p.awaitStatus(2, task.Merged)
	p.let("over")
	p.Run("task", "wait").Exits(0, "3 merged")
	p.expect("git show mam/next:t1 mam/next:t2; git log --format=%s mam/next | grep -c One", "origin\nbig\n1")
	p.expectSteps(1, "remote:big:implement example:implement example:review")
	p.told("t1:implement:1", "remote:big has lost its lease")
	if by := p.task(1).Creators; !slices.Equal(by, []string{"example"}) {
		t.Errorf("the work is put down to %v", by)
	}
	p.expectTidy()
}

func TestAStepOutlivesItsWorkersProcessAndAPruneThere(t *testing.T) {
	p := newPair(t, slowOnBig)
	worker := p.serve()
	p.add("One")
	p.run("--agent remote:big --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.Must(worker.Process.Signal(syscall.SIGTERM))
	worker.Result().Exits(0, "start the worker again")
	p.Await("the origin to know", func() bool { return strings.Contains(p.OK("worker", "list").Stdout, "was stopped") })
	p.let("go")
	p.awaitReport()
	p.big.In(p.big.State+"/clones/big").OK("job", "prune", "--all", "--yes")
	p.awaitReport()
	p.serve()
	p.Run("task", "wait").Exits(0, "1 merged")
	p.expectSteps(1, "remote:big:implement remote:big:review")
	p.expectTidy()
}

func TestAResultWaitsForAnOriginThatSleepsWithTheGitRemote(t *testing.T) {
	p := newPair(t, slowOnBig).withShortLeases()
	p.World = p.With("MAM_JOB_TIMEOUT_S=20")
	p.serve()
	p.add("One")
	p.run("--agent remote:big,example --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	asleep := p.Processes()
	signal := func(s syscall.Signal) {
		for _, id := range asleep {
			id.Signal(s)
		}
	}
	signal(syscall.SIGSTOP)
	p.Must(os.Rename(p.depot, p.depot+".away"))
	heard := p.broker.Sub("mam/workers/big/to/+")
	p.let("go")
	heard.Await(`"trouble":"git push fails`)
	// Four beats are a lease.
	beats := len(heard.Messages())
	p.Await("the lease's time to pass", func() bool { return len(heard.Messages()) > beats+5 })
	p.Must(os.Rename(p.depot+".away", p.depot))
	heard.Await(`"outcome":`)
	signal(syscall.SIGCONT)
	p.Run("task", "wait").Exits(0, "1 merged")
	p.expect("git show mam/next:t1; grep -c implement "+p.Dir+"/steps", "big\n1")
	p.expectTidy()
}

func TestAKilledOriginFindsTheResultAndLeavesNoRef(t *testing.T) {
	p := newPair(t, slowOnBig)
	p.serve()
	p.add("One")
	p.run("--agent remote:big --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.KillAll()
	p.let("go")
	p.awaitReport()
	p.OK("recover")
	p.Run("task", "wait").Exits(0, "1 merged")
	p.expect("grep -c implement "+p.Dir+"/steps", "1")
	p.expectTidy()
	p.Await("the supervisor to leave", func() bool { return p.Supervisor().Life() == proc.Gone })
}

func TestLocalWorkGoesOnWhileTheBrokerIsDown(t *testing.T) {
	p := newPair(t, slowOnBig).withShortLeases()
	worker := p.serve()
	p.add("One")
	p.run("--agent remote:big,example --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.broker.Stop()
	p.Run("task", "wait").Exits(0, "1 merged")
	p.add("Two")
	p.run("--agent remote:big").Exits(3, "the MQTT broker is unavailable")
	p.run("--agent remote:big,example").Exits(0, "remote:big gets steps once it can", "2 merged")
	p.expect("git show mam/next:t1", "origin")

	// The worker still has the first step, and gives its slot up when it learns of that.
	p.broker.Start()
	worker.AwaitStderr("The broker is back.")
	p.Await("the doctor to find the worker", func() bool {
		examined := p.Run("doctor", "--worker", "big")
		t.Log(examined.Stdout, examined.Stderr)
		return examined.Code == 0
	})
	p.add("Three")
	p.run("--agent remote:big").Exits(0, "3 merged")
	p.expectTidy()
}

func TestLocalWorkGoesOnWhileTheGitRemoteIsDown(t *testing.T) {
	p := newPair(t, slowOnBig).withShortLeases()
	p.serve()
	p.add("One")
	p.add("Two")
	p.run("--agent remote:big,example --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.Must(os.Rename(p.depot, p.depot+".away"))
	p.let("go")
	p.Run("task", "wait").Exits(0, "2 merged")
	p.Run("log").Exits(0, "remote:big is held up (git push fails", "refs may be left")
	p.add("Three")
	p.run("--agent remote:big,example").Exits(0, "remote:big gets steps once it can", "3 merged")

	p.Must(os.Rename(p.depot+".away", p.depot))
	p.add("Four")
	p.run("--agent remote:big").Exits(0, "4 merged")
	p.expect("git show mam/next:t1", "origin")
	p.expectTidy()
}

func TestAWorkerWithAnOpenStepStartsAgainOnlyAsItWas(t *testing.T) {
	p := newPair(t, slowOnBig)
	gitScript(p.big, "git init -q")
	worker := p.serve()
	p.add("One")
	p.run("--agent remote:big --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	end(worker)
	p.big.CommandLimit = rig.Patience
	p.big.Run("worker", "--name", "big").Exits(1, "open steps", "--agent")
	p.big.In(p.big.Home).Run("worker", "--name", "big", "--agent", "example").Exits(1, "open steps", p.big.Folder)

	// Once that folder is gone, the step is given back.
	p.Must(os.Rename(p.big.Folder, p.big.Folder+".moved"))
	p.big = p.big.In(p.big.Home)
	p.serve().AwaitStderr("this worker has lost the clone")
	p.let("go")
	p.Run("task", "wait").Exits(0, "1 merged")
	p.expectTidy()
}

func TestBeatsCostNoCommitAndACancelledJobsFilesAreKept(t *testing.T) {
	p := newPair(t, slowOnBig).withShortLeases()
	p.serve()
	p.add("One")
	p.run("--agent remote:big --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	step := string(rig.JSON[view.TaskDossier](p.World, "task", "show", "t1").Steps[0].JobID)
	p.AwaitEvent(step, "started")
	beats := p.broker.Sub("mam/workers/big/to/+")
	p.Await("three beats in a row to write nothing", func() bool {
		before, heard := p.Read(p.State+"/registry.db-wal"), len(beats.Messages())
		p.Await("three beats", func() bool { return len(beats.Messages()) >= heard+3 })
		return before != "" && p.Read(p.State+"/registry.db-wal") == before
	})

	p.OK("job", "cancel", step)
	p.awaitStatus(1, task.Paused)
	p.Await("the worker's files", func() bool { return p.task(1).Ref != "" })
	p.expect("git show "+p.task(1).Ref+":t1", "big")
}

func TestAGateThatCannotBeSentRunsOnTheOriginAlsoWhileItsWorkerIsAtALimit(t *testing.T) {
	p := newPair(t, `t1:implement:1) touch t1; hold go;;`)
	limit := account.Outage{Cause: account.Limit, Stated: true, Until: time.Now().Add(time.Hour)}
	fleettest.Start(t, p.broker.Config, "big", fleet.Offer{
		Slots: 1, Agents: []fleet.Agent{{Name: "spent", Make: "spent", Outage: limit}},
		Checks: task.Run{Orders: task.Orders{Gate: p.gate()}}.Checks(),
	}, nil)
	p.add("One")
	p.run("--agent remote:big,example --detach").Exits(0)
	p.Must(os.Rename(p.depot, p.depot+".away"))
	p.let("go")
	p.awaitStatus(1, task.Merged)
}

func TestARunThatCanSendNothingAsksForAPersonInTheEnd(t *testing.T) {
	p := newPair(t, slowOnBig)
	p.World = p.With("MAM_RETRY_AFTER_S=0.01")
	p.serve("--slots", "2")
	p.add("One")
	p.add("Two", "--hold")
	p.run("--agent remote:big --parallel 2 --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.Must(os.Rename(p.depot, p.depot+".away"))
	p.OK("task", "release", "t2")
	p.Await("a need", func() bool { return strings.Contains(p.OK("answer").Stdout, "remote:big cannot take steps") })
}
