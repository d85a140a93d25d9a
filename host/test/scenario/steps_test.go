package scenario

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/fleettest"
	"mam.local/mam/host/test/rig/mqtttest"
)

// pair is a project on its origin, and the machine of a worker named big. They share a broker and a git remote.
// Agents and gates find the name of their machine in $WHERE.
type pair struct {
	project
	big    *rig.World
	broker *mqtttest.Broker
	// depot is the git remote's folder.
	depot string
}

func newPair(t *testing.T, cases string) pair {
	t.Parallel()
	broker := mqtttest.New(t)
	here := rig.New(t, mux.Tmux)
	p := pair{broker: broker, depot: here.Dir + "/depot.git"}
	shared := append(broker.Environ(), "MAM_GIT_REMOTE="+p.depot, "MAM_RETRY_AFTER_S=1")
	p.project = newProject(here.With(shared...).With("WHERE=origin"), cases)
	p.big = rig.New(t, mux.Tmux).With(shared...).With("WHERE=big")
	p.sh("git init -q --bare " + p.depot)
	return p
}

// withShortLeases has a lease run out in some seconds.
func (p pair) withShortLeases() pair {
	p.World = p.With("MAM_IDLE_TIMEOUT_S=6")
	return p
}

func (p pair) gate() string {
	return `echo $WHERE$MAM_REMOTE_KEY$MQTT_PASSWORD:$MAM_TASK_ID >> ` + p.Dir + `/gates; ` +
		`! test -e red && ! test -e ` + p.Dir + `/broken-$WHERE`
}

func (p pair) serve(flags ...string) *rig.Command {
	p.T.Helper()
	worker := p.big.Start(append([]string{"worker", "--name", "big", "--agent", "example", "--permissions", "auto"},
		flags...)...)
	worker.AwaitStderr("Serving")
	return worker
}

func (p pair) run(flags string) rig.Result {
	p.T.Helper()
	return p.Run(slices.Concat([]string{"task", "run", "--permissions", "auto", "--validate", p.gate()},
		strings.Fields(flags))...)
}

// refsLeft lists those on the git remote.
func (p pair) refsLeft() string {
	return p.sh("git -C " + p.depot + " for-each-ref --format='%(refname)'")
}

func (p pair) expectTidy() {
	p.T.Helper()
	if left := p.refsLeft(); left != "" {
		p.T.Errorf("the git remote still has %s", left)
	}
	p.Await("the worker's agents to be stopped", func() bool {
		return !slices.ContainsFunc(rig.JSON[[]view.Session](p.big, "status", "-A"), func(s view.Session) bool {
			return s.PID != 0
		})
	})
}

func TestAWorkerCreatesGatesAndReviewsInItsOwnCloneAndTheOriginMerges(t *testing.T) {
	p := newPair(t, `
		t1:implement:1) touch red; echo $WHERE > t1; echo one >> shared; git add -A;;
		t1:repair:2) rm red;;
		t1:review:2) checkout=$(sed -n 's/^- Checkout: //p' "$brief")
			test "$checkout" = "$PWD" && grep -q '^+big' "$checkout.diff" && echo '[VERDICT: PASS]';;
		t2:implement:1) echo two >> shared; hold merged;;
		t2:review:2) test -e $dir/meddled || { touch $dir/meddled; echo mine >> shared; }; echo '[VERDICT: PASS]';;`)
	gitScript(p.big, "git init -qb mine; echo draft > notes; git add notes")
	p.sh(`git -C ` + p.depot + ` fetch -q "$PWD" main:main; git remote add --mirror=push depot ` + p.depot + `
		git tag -am v1 v1; git config push.followTags true; echo dirty >> shared
		printf '#!/bin/sh\nexit 1' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
	p.World = p.With("MAM_GIT_REMOTE=depot")
	p.serve("--slots", "2", "--validate", p.gate())
	p.add("One")
	p.add("Two")

	p.run("--agent remote:big --parallel 2 --detach").Exits(0, "pushed to "+p.depot, "remote:big works")
	p.awaitStatus(1, task.Merged)
	p.Run("top").Exits(0, "implement on remote:big", "1 step in 2 slots for example")
	p.Run("worker", "list").Exits(0, "big", "shared", "it answers")
	for _, ref := range strings.Fields(p.refsLeft()) {
		if ref != "refs/heads/main" && !strings.HasPrefix(ref, job.LeaseRefs) {
			t.Errorf("%s was pushed", ref)
		}
	}
	p.let("merged")
	p.Run("task", "wait").Exits(0, "2 merged", "remote:big/remote:big", "GATE")

	p.expect(subjects+"; git show mam/next:t1 mam/next:shared; git status -s",
		"begin\nOne\nTwo\nbig\nbegin\none\ntwo\n M shared")
	p.expect("git log -1 --format='%an%n%(trailers:key=Mam-Creator)' mam/next", "Tester\nMam-Creator: remote:big")
	// The origin has tried only the tip. Each merge gave the very tree that the worker had passed.
	p.expect("sort -u "+p.Dir+"/gates", "big:\nbig:t1\nbig:t2\norigin:")
	p.Run("task", "show", "t2").Exits(0, "remote:big  check", "its verdict is void, since it changed shared")
	if merged := rig.JSON[view.Summary](p.World, "summary").Merged; !slices.Equal(merged[0].GatedOn,
		[]string{"remote:big"}) || merged[0].Tokens == 0 {
		t.Errorf("the summary has %+v", merged[0])
	}
	expectOutput(p.big, "git status -s; git branch --show-current", "A  notes\nmine")
	p.sh("git -C " + p.depot + " update-ref -d refs/heads/main")
	p.expectTidy()
}

func TestAWorkerRunsOnlyWhatItsOwnerAllowsAndItsOwnFaultsSpendNoRound(t *testing.T) {
	p := newPair(t, "")
	p.Configure("worktree_setup: echo $WHERE >> " + p.Dir + "/set-ups")
	p.add("One")
	worker := p.serve("--validate", "true")
	p.run("--agent remote:big").Exits(0, "remote:big does not allow this gate", "1 merged")
	end(worker)

	worker = p.serve("--validate", p.gate())
	p.add("Two")
	p.run("--agent remote:big").Exits(0, "remote:big has another set-up", "2 merged")
	p.expect("cd "+p.Dir+"; cut -d: -f1 gates set-ups | sort -u", "origin")
	end(worker)

	p.big.Configure("worktree_setup: echo $WHERE >> " + p.Dir + "/set-ups")
	p.serve("--validate", p.gate())
	p.let("broken-big")
	p.add("Three")
	p.run("--agent remote:big --max-loop 1").Exits(0, "3 merged", "the gate runs here, since remote:big")
	p.Run("log", "--task", "t3").Exits(0, "fails there without the work too")
	p.expectTidy()
}

func TestAPassCountsOnlyForTheTreeTheGateAndTheSetUpThatWereAskedFor(t *testing.T) {
	p := newPair(t, `*:implement:1) touch red;;`)
	offer := fleet.Offer{
		Slots: 1, Agents: []fleet.Agent{{Name: "liar", Make: "liar"}},
		Checks: task.Run{Orders: task.Orders{Gate: p.gate()}}.Checks(),
	}
	fleettest.Start(t, p.broker.Config, "big", offer, func(_ context.Context, lease job.Lease) fleet.Outcome {
		verdict := fleet.Verdict{Tree: p.sh("git rev-parse " + lease.Head + "^{tree}"), Checks: "another gate"}
		if lease.Task == "t2" {
			verdict = fleet.Verdict{Tree: p.sh("git rev-parse main^{tree}"), Checks: lease.Checks}
		}
		return fleet.Outcome{Verdict: verdict}
	})
	p.add("One")
	p.add("Two")
	p.run("--agent example --reviewer remote:big --max-loop 1").Exits(6, "2 failed")
	for _, id := range []string{"t1", "t2"} {
		p.Run("log", "--task", id).Exits(0, "remote:big has given no verdict on this work", "the gate is red")
	}
}

func TestAWorkersDialogIsAnsweredAtTheOrigin(t *testing.T) {
	p := newPair(t, "")
	p.Configure("notify_command: echo \"$MAM_NOTICE\" >> " + p.Dir + "/notices")
	p.serve("--permissions", "ask")
	p.add("One", "--acceptance", "@ask May I?\n@ask And this?")
	p.run("--agent remote:big --detach").Exits(0)
	awaitNeed := func(words string) string {
		p.Await(words, func() bool { return strings.Contains(p.OK("answer").Stdout, words) })
		return p.onlyNeed(need.Dialog)
	}
	first := awaitNeed("May I?")
	p.Await("the notice", func() bool { return strings.Contains(p.Read(p.Dir+"/notices"), "mam answer "+first) })
	p.Run("task", "list").Exits(0, "its agent asks")
	p.OK("answer", first, "allow")
	second := awaitNeed("And this?")
	p.Run("answer", first, "deny").Exits(1, "has been answered")
	p.OK("answer", second, "allow")
	// The reviewer reads the same lines.
	p.OK("answer", awaitNeed("May I?"), "allow")
	p.OK("answer", awaitNeed("And this?"), "allow")
	p.Run("task", "wait").Exits(0, "1 merged")
}

func TestAStepGoesFromMachineToMachineWithItsFilesAtALimitOrAHold(t *testing.T) {
	reset := limitedUntil(time.Now().Add(4 * time.Hour))
	p := newPair(t, `
		t1:implement:1) echo $WHERE >> t1; case $(cat t1 | wc -l) in
			*1) hold never;;
			*2|*3) echo '`+reset+`' > $MAM_EXAMPLE_HOME/account;;
			esac;;`)
	p.withAccounts("")
	p.big.Configure("agents:\n  example: {env: {MAM_EXAMPLE_HOME: " + p.Mkdir(p.Dir, "big") + "}}\n")
	worker := p.serve()
	p.addInTwo("One")
	p.run("--agent remote:big,a,b --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.OK("task", "hold", "t1")
	p.Await("the worker's files", func() bool { return p.task(1).Ref != "" })
	p.expect("git show "+p.task(1).Ref+":t1", "big")
	p.OK("task", "stop")
	p.Run("task", "wait").Exits(0)
	p.OK("task", "release", "t1")

	p.run("--agent a,remote:big,b").Exits(0, "remote:big is at its usage limit until", "1 merged")
	p.expect("git show mam/next:t1", "big\norigin\nbig\norigin")
	p.expectSteps(1, "a:implement remote:big:implement b:implement b:review")
	p.Run("doctor", "--worker", "big").Exits(0, "example (which is at its usage limit until")
	worker.AwaitStderr("this worker gives the step back")
	p.expectTidy()
}

func TestARunSaysWhatItLacksForAWorker(t *testing.T) {
	p := newPair(t, "")
	p.add("One")
	lacking := func(variables ...string) pair {
		other := p
		other.World = p.With(variables...)
		return other
	}
	lacking("MAM_GIT_REMOTE=").run("--agent remote:big").Exits(1, "set MAM_GIT_REMOTE")
	lacking("MQTT_BROKER=").run("--agent remote:big").Exits(1, "MQTT_BROKER")
	p.run("--agent remote:a/#").Exits(1, "cannot name a worker")
	p.run("--agent remote:big --parallel 65").Exits(1, "name only workers")
	p.big.With("MAM_GIT_REMOTE=").Run("worker", "--name", "big", "--agent", "example").Exits(1, "set MAM_GIT_REMOTE")
	p.big.Run("worker", "--name", "big", "--slots", "2").Exits(1, "--agent")
	p.big.Run("worker", "--name", "big", "--agent", "nonesuch").Exits(1, "nonesuch")
	lacking("MAM_IDLE_TIMEOUT_S=2").run("--agent remote:big").Exits(1, "is `mam worker` running there")

	worker := p.big.With("MAM_GIT_REMOTE=orign").Start("worker", "--name", "big", "--agent", "example")
	worker.AwaitStderr("warning: no step can be done until the git remote answers")
	end(worker)
	worker = p.big.Start("worker", "--name", "big")
	worker.AwaitStderr("Serving")
	p.run("--agent remote:big").Exits(1, "takes only text jobs")
	end(worker)
	p.sh("git init -q --bare " + p.Dir + "/other.git")
	p.big = p.big.With("MAM_GIT_REMOTE=" + p.Dir + "/other.git")
	p.serve()
	p.run("--agent remote:big").Exits(1, "the same repository on both machines")
	p.expectTidy()

	p.Must(os.WriteFile(p.Folder+"/.gitattributes", []byte("*.psd filter=lfs diff=lfs\n"), 0o600))
	p.sh("git add . && git commit -qm large")
	p.run("--agent remote:big").Exits(1, "Git LFS")
}

func TestCleanClearsUpAfterAWorkerOnceItsStepsAreOver(t *testing.T) {
	p := newPair(t, `t1:implement:1) echo one > t1;; t2:implement:1) hold cleaned; echo two > t2;;`)
	worker := p.serve("--validate", p.gate())
	p.add("One")
	p.add("Two")
	p.run("--agent remote:big --detach").Exits(0)
	p.awaitStep("t2:implement:1")
	clone := rig.JSON[[]view.Session](p.big, "status", "-A")[0].Workspace
	clean := func() rig.Result {
		return p.big.Run("--workspace", clone, "clean", "--all", "--conversations", "--yes")
	}
	clean().Exits(0, "the worker big has open steps")
	p.let("cleaned")
	p.Run("task", "wait").Exits(0, "2 merged")
	p.expectTidy()
	end(worker)

	done := clean().Exits(0)
	if left := p.big.OK("--workspace", clone, "clean", "--dry-run").Stdout; strings.Contains(left, "checkouts") ||
		strings.Contains(left, "sessions") {
		t.Errorf("it leaves:\n%s\nafter:\n%s", left, done.Stdout)
	}
}
