package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// withAccounts gives the project the agents a and b, each with an account of its own, and any more entries.
func (p project) withAccounts(more string) {
	p.Configure(fmt.Sprintf("agents:\n  a: {plugin: example, env: {MAM_EXAMPLE_HOME: %s}}\n"+
		"  b: {plugin: example, env: {MAM_EXAMPLE_HOME: %s}}\n%s", p.Mkdir(p.Dir, "a"), p.Mkdir(p.Dir, "b"), more))
}

func (p project) runWith(flags string) rig.Result {
	p.T.Helper()
	return p.Run(slices.Concat([]string{"task", "run", "--permissions", "auto", "--no-gate", "--max-loop", "1"},
		strings.Fields(flags))...)
}

// addInTwo adds a task with a second directive, before which the agent asks its account again.
func (p project) addInTwo(title string) {
	p.T.Helper()
	p.add(title, "--acceptance", "@sleep 1ms")
}

// steps lists who had each step of a task.
func (p project) steps(id task.ID) string {
	p.T.Helper()
	steps := rig.JSON[view.Loop](p.World, "loop", "show", string(p.task(id).LoopID)).Steps
	return strings.Join(view.All(steps, func(s view.Step) string { return s.Agent + ":" + string(s.Kind) }), " ")
}

func (p project) expectSteps(id task.ID, want string) {
	p.T.Helper()
	if got := p.steps(id); got != want {
		p.T.Errorf("the steps of %s were %q, want %q", id, got, want)
	}
}

func (p project) theRun() view.Run {
	p.T.Helper()
	return rig.JSON[struct{ Run view.Run }](p.World, "top").Run
}

// onlyNeed returns the id of the one need that there has to be.
func (p project) onlyNeed(kind need.Kind) string {
	p.T.Helper()
	needs := rig.JSON[[]view.Need](p.World, "answer")
	if len(needs) != 1 || needs[0].Kind != kind {
		p.T.Fatalf("the needs are %+v, want one of the kind %s", needs, kind)
	}
	return needs[0].ID.String()
}

func limitedUntil(reset time.Time) string { return "limited " + reset.UTC().Format(time.RFC3339) }

func TestALimitSendsTheStepToTheNextAccountAndARunWithNoneWaitsAndSaysUntilWhen(t *testing.T) {
	reset := time.Now().Add(4 * time.Hour).Truncate(time.Second)
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) echo ${MAM_EXAMPLE_HOME##*/} >> t1; echo '`+limitedUntil(reset)+`' > $dir/a/account;;
		t3:implement:1) echo half >> t3; test -e $dir/mended || echo '`+limitedUntil(reset.Add(time.Hour))+
		`' > $dir/b/account;;`)
	p.withAccounts("  twin: {plugin: example, account: a, env: {MAM_EXAMPLE_HOME: " + p.Dir + "/a, OTHER: x}}\n")
	for _, title := range []string{"One", "Two", "Three", "Four"} {
		p.addInTwo(title)
	}
	p.runWith("--agent a,twin,b --detach").Exits(0)
	p.Await("the run to wait", func() bool { return p.theRun().WaitingUntil.Equal(reset) && p.task(3).Ref != "" })
	p.Run("task", "wait", "--for", "1500ms").Exits(7, "a is at its usage limit until", "waits until")
	p.Run("task", "list").Exits(0, "waits for an agent until", "it waits for a creator", "b is at its usage limit")
	p.expect(subjects+"; git show mam/next~:t1", "begin\nOne\nTwo\na\nb")
	p.told("t1:implement:1", "take this step over", "a is at its usage limit", "in your folder")
	p.expectSteps(1, "a:implement b:implement b:review")
	p.expectSteps(2, "b:implement b:review")
	if t1 := p.task(1); t1.Agent != "b" || !slices.Equal(t1.Creators, []string{"a", "b"}) || !t1.SameMake ||
		p.task(4).LoopID != "" {
		t.Errorf("t1 is %+v, and t4 %+v", t1, p.task(4))
	}
	p.Run("task", "stop").Exits(0)
	p.Run("task", "wait").Exits(7)
	p.expectNoAgents()

	// A new run tries each agent, and so finds that the user has bought more.
	p.Must(os.Remove(p.Dir + "/a/account"))
	p.let("mended")
	p.runWith("--agent b,a").Exits(0, "b did not finish a trial job", "4 merged")
	p.expect("git show mam/next~:t3", "half\nhalf")
	p.expectSteps(4, "a:implement a:review")
}

func TestThePreferredAgentReturnsAfterItsResetAndALoneOneKeepsItsConversation(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t2:implement:1) hold reset; touch t2;;`)
	p.withAccounts("")
	p.add("One", "--agent", "b", "--acceptance", "@limit 2s")
	p.World = p.With("MAM_LIMIT_RESUME_S=0.1")
	p.runWith("--agent a --reviewer b").Exits(0, "1 merged")
	p.expectSteps(1, "b:implement b:review")

	// A job of the user's own finds the limit for the run.
	p.OK("create", "mine", "--agent", "a")
	mine := p.Submit("mine", "@limit 4h")
	p.AwaitEvent(mine, "stalled:limited")
	p.add("Two")
	p.runWith("--agent a,b --detach").Exits(0)
	p.awaitStep("t2:implement:1")
	p.OK("job", "cancel", mine)
	p.let("reset")
	p.Run("task", "wait").Exits(0, "2 merged")
	p.expectSteps(2, "b:implement a:review")
	if s := p.Session("mine"); s.Status != "running" {
		t.Errorf("the user's session is %s", s.Status)
	}
}

func TestAShortLimitThatComesWithTheWorkChangesHandsOnceAndIsThenSatOut(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.withAccounts("")
	p.add("One", "--acceptance", "@limit 1s")
	p.World = p.With("MAM_LIMIT_RESUME_S=4")
	p.runWith("--agent a,b --detach").Exits(0)
	p.Await("the step to be done, or to change hands again", func() bool {
		x := p.task(1)
		return x.LoopID != "" && (x.Status == task.Reviewing || strings.Count(p.steps(1), " ") > 1)
	})
	p.OK("task", "stop", "--now")
	if got := p.steps(1); !strings.HasPrefix(got, "a:implement b:implement ") || strings.Count(got, "implement") > 2 {
		t.Errorf("the steps were %q", got)
	}
}

func TestAnAgentThatDoesNotStartWhenItsAccountIsTriedAgainRaisesANeed(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t1:implement:1) touch $dir/broken; echo needs_login > $dir/a/account;;`)
	agent := p.Write(p.Dir+"/agent", "! test -e "+p.Dir+"/broken && exec "+rig.Bin+`/mam-example-agent "$@"`)
	p.Configure(fmt.Sprintf("agents:\n  a: {plugin: example, command: sh %s, env: {MAM_EXAMPLE_HOME: %s}}\n",
		agent, p.Mkdir(p.Dir, "a")))
	p.addInTwo("One")
	p.World = p.With("MAM_RETRY_AFTER_S=1h")
	p.runWith("--agent a").Exits(7, "a has lost its login")
	p.Run("task", "wait").Exits(7, "did not start")
	p.OK("task", "stop", "--now")
}

func TestAnOutageOrALostLoginIsPassedOverAndTriedAgain(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) touch t1; test -e $dir/mended || case $MAM_EXAMPLE_HOME in
			*/a) echo api_error > $dir/a/account;;
			*/b) echo needs_login > $dir/b/account;; esac;;`)
	p.withAccounts("")
	p.addInTwo("One")
	told := p.Dir + "/told"
	p.World = p.With("MAM_RETRY_AFTER_S=1h", "MAM_NOTIFY_COMMAND=cat >> "+told)
	p.runWith("--agent a,b --detach").Exits(0)
	p.Await("both to be out", func() bool { return len(p.theRun().Outages) == 2 })
	p.awaitStatus(1, task.Ready)
	p.Run("task", "list").Exits(0, "a gets no answer from its API", "b has lost its login")

	login := p.onlyNeed(need.Login)

	p.let("mended")
	p.Must(os.Remove(p.Dir + "/b/account"))
	p.OK("answer", login, "retry")
	p.Await("the run to end", func() bool { return !p.theRun().Open && strings.Contains(p.Read(told), "run_ended") })
	p.expect("grep -c . "+told+"; grep -c 'mam answer "+login+" retry' "+told, "2\n1")
	p.expectSteps(1, "a:implement b:implement a:implement b:implement b:review")
}

func TestAnAgentThatCrashesHangsOrFillsItsContextIsReplacedAndSpendsNoRound(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, w *rig.World) {
		p := newProject(w, `
			t[12]:implement:1) echo try >> $task; touch $dir/$MAM_SESSION; test $(grep -c . $task) = 2 || hold never;;`)
		started := func(name string) {
			p.Await(name, func() bool {
				_, err := os.Stat(filepath.Join(p.Dir, name))
				return err == nil
			})
		}
		p.add("Killed")
		p.add("Frozen")
		p.add("Too long", "--acceptance", "@full")
		p.add("Silent", "--acceptance", "@quit\n@quit")
		p.World = p.With("MAM_IDLE_TIMEOUT_S=5", "MAM_STALL_IDLE_S=1")
		p.runWith("--agent example --parallel 4 --detach").Exits(0)
		started("t1-creator")
		p.Agent("t1-creator").Signal(syscall.SIGKILL)
		started("t2-creator")
		p.Agent("t2-creator").Signal(syscall.SIGSTOP)
		p.awaitStatus(1, task.Merged)
		p.awaitStatus(2, task.Merged)
		p.expect("git show mam/next:t1 mam/next:t2 | grep -c try", "4")
		p.told("t1:implement:1", "take this step over", "example has crashed")
		p.told("t2:implement:1", "example hangs", "its process is stopped")
		for id, words := range map[string]string{"t3": "has filled its context", "t4": "hangs (it is idle"} {
			p.Await(words, func() bool { return strings.Contains(p.OK("log", "--task", id).Stdout, words) })
		}
		p.OK("task", "stop", "--now")
		p.expectNoAgents()
	})
}

func TestAnAgentThatAPersonStopsIsNotReplacedEvenBeforeItHasItsBrief(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t2:implement:1) hold released;;`)
	agent := p.Write(p.Dir+"/agent",
		`test $MAM_SESSION = t1-creator && set -- --trust "$@"; exec `+rig.Bin+`/mam-example-agent "$@"`)
	p.Configure("agents:\n  a: {plugin: example, command: sh " + agent + "}\n")
	p.add("At a dialog")
	p.add("At work")
	p.runWith("--agent a --parallel 2 --detach").Exits(0)
	p.Await("the dialog", func() bool { return strings.Contains(p.task(1).Detail, "Trust") })
	p.awaitStep("t2:implement:1")
	p.OK("stop", "t1-creator")
	p.OK("stop", "t2-creator")
	p.Run("task", "wait").Exits(7, "2 paused", "mam task release t1", "mam task release t2")
	p.let("released")
	p.OK("task", "release", "t1", "t2")
	p.Run("task", "wait").Exits(0, "2 merged")
}

// The last pane takes its server with it, as between an agent and its replacement.
func TestASessionThatIsBeingStoppedRaisesNoNeed(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--stubborn")
	stop := w.Start("stop", name)
	w.Await("the stop to begin", func() bool { return w.Session(name).Status != session.Running })
	w.Mux.Kill()
	if needs := rig.JSON[[]view.Need](w, "answer"); len(needs) > 0 {
		t.Errorf("the needs are %+v", needs)
	}
	stop.Result().Exits(0)
}

func TestACapPausesAndLosesNothingAndATaskThatWaitsForAPersonGivesWay(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t[123]:*) mkdir $dir/alone || echo $step >> $dir/crowded; sleep 0.1; rmdir $dir/alone; echo done > $task
			echo '[VERDICT: PASS]';;`)
	p.withAccounts("  one: {plugin: example, max_sessions: 1}\n")
	for _, title := range []string{"One", "Two", "Three"} {
		p.add(title)
	}
	p.runWith("--agent one --reviewer one --parallel 3").Exits(0, "3 merged")
	p.expect("cat "+p.Dir+"/crowded 2>/dev/null || :", "")

	p.add("Costly")
	p.runWith("--agent a --task-tokens lots").Exits(1, "such as 800k")
	p.runWith("--agent a --task-tokens 1").Exits(7, "its cap is 1", "mam task release t4")
	p.expectNoAgents()
	p.Run("task", "diff", "t4").Exits(0, "+done")
	p.OK("task", "release", "t4")
	p.Run("task", "wait").Exits(0, "4 merged")
	p.expectSteps(4, "a:implement a:review")

	p.add("Dear")
	p.runWith("--agent a --run-tokens 1").Exits(7, "used up its tokens")
	p.OK("answer", p.onlyNeed(need.Cap), "allow")
	p.Run("task", "wait").Exits(0, "5 merged")
	p.expectSteps(5, "a:implement a:review")

	p.add("Asks", "--acceptance", "@ask May I?")
	p.add("Needs nobody")
	p.runWith("--agent a --detach").Exits(0)
	p.awaitStatus(7, task.Merged)
	if t6 := p.task(6); !strings.Contains(t6.Detail, "May I?") {
		t.Errorf("t6 is %+v", t6)
	}
}
