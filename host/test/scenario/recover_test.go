package scenario

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/recovery"
	"mam.local/mam/host/test/rig"
)

// expectRecovered compares what some recoveries have done between them, each written as "kind name outcome".
func expectRecovered(w *rig.World, results []rig.Result, want ...string) {
	w.T.Helper()
	var got []string
	for _, r := range results {
		for _, item := range rig.Decode[[]recovery.Item](r) {
			got = append(got, fmt.Sprint(item.Kind, " ", item.Name, " ", item.Outcome))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		w.T.Errorf("want %q, got %q: %v", want, got, results)
	}
}

func TestOneRecoverBringsBackTheSessionsQueuesAndRunsOfEveryWorkspace(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		p := newProject(w, `t1:implement:1) echo try >> t1; touch $dir/wrote; hold go;;`)
		jobs, elsewhere := w.In(w.Mkdir(w.Dir, "jobs")), w.In(w.Home)
		kept, stopped := jobs.Create(), jobs.Create()
		jobs.OK("stop", stopped)
		cutOff, queued := jobs.Submit(kept, "@sleep 1h"), jobs.Submit(kept, `@sh echo "$API_KEY" > key`)
		awaitStarted(jobs, cutOff)
		conversation := conversationOf(jobs, kept)
		p.add("One")
		p.run("--detach").Exits(0)
		p.Await("some work", func() bool { _, err := os.Stat(p.Dir + "/wrote"); return err == nil })
		if r := elsewhere.OK("status"); strings.Contains(r.Stderr, "mam recover") {
			t.Errorf("nothing is lost yet: %s", r)
		}

		w.KillAll()
		p.let("go")
		elsewhere.Run("status").Exits(0, "mam recover")
		elsewhere.Run("top").Exits(0, "mam recover")
		caller := elsewhere.With("API_KEY=after")
		one, other := caller.Start("recover", "--json"), caller.Start("recover", "--json")
		expectRecovered(w, []rig.Result{one.Result().Exits(0), other.Result().Exits(0)},
			"run mam/next recovered", "session "+kept+" recovered", "job "+cutOff+" interrupted")
		awaitNone(w, proc.BacklogCommand, proc.SupervisorCommand)

		p.expect(subjects+"; cat "+jobs.Folder+"/key; git show mam/next:t1", "begin\nOne\nafter\ntry\ntry")
		if j := w.Job(cutOff); j.Label != job.AgentExited || pointersTyped(w, cutOff)+pointersTyped(w, queued) != 2 {
			t.Errorf("got %+v after:\n%s", j, transcript(w))
		}
		if conversationOf(jobs, kept) != conversation || jobs.Session(stopped).Status != session.Stopped {
			t.Errorf("got %s", jobs.OK("status", "--json"))
		}
		elsewhere.Run("recover").Exits(0, "nothing to recover")
		if r := elsewhere.OK("status"); strings.Contains(r.Stderr, "mam recover") {
			t.Errorf("all is back: %s", r)
		}
	})
}

func TestARecoveryGoesOnPastAWorkspaceThatHasGoneOrIsBroken(t *testing.T) {
	w := rig.OnTmux(t)
	gone := w.In(w.Mkdir(w.Dir, "a folder that goes"))
	lost, kept := gone.Create(), w.Create()
	w.KillAll()
	w.Must(os.Rename(gone.Folder, w.Dir+"/unmounted"))
	w.Write("mam.yaml", "{broken")
	w.Run("recover").Exits(1, "its folder is gone", "mam --workspace '"+gone.Folder+"' stop", kept+": is back")
	w.Must(os.Rename(w.Dir+"/unmounted", gone.Folder))
	expectRecovered(w, []rig.Result{w.OK("recover", "--json")}, "session "+lost+" recovered")
}

func TestALoopGoesOnAfterEachRebootWithNoRoundSpentUnlessAPersonPausedIt(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `
		c:*) echo work >> tracked;;
		a:*) echo '[VERDICT: PASS]';;
		b:*) hold; echo '[VERDICT: PASS]';;`, "a", "b")
	show := func() view.Loop { return rig.JSON[view.Loop](w, "loop", "show") }
	awaitTry := func(n int) {
		w.Await(fmt.Sprint("try ", n, " of the review"), func() bool { return len(tm.steps()) == 2+n })
	}
	w.Start("loop", "--task", tm.task, "--all-reviewer").AwaitStderr("review by a: PASS")

	// The step that dies is a first try, then a second, and then one over which a supervisor has paused the loop.
	for try := 1; try <= 3; try++ {
		awaitTry(try)
		w.KillAll()
		if try == 3 {
			w.Await("the pause", func() bool { return show().Status == loop.Paused })
		}
		w.Run("recover").Exits(0, "goes on in round 1")
	}
	awaitTry(4)
	w.OK("job", "cancel", string(w.Session("b").JobID))
	w.Await("the pause", func() bool { return show().Status == loop.Paused })
	w.KillAll()
	w.Run("recover").Exits(0, "was paused before")
	if l := show(); l.Status != loop.Paused {
		t.Fatalf("got %+v", l)
	}

	w.Write(w.Dir+"/go", "")
	w.Run("loop", "resume").Exits(0, "passed, in round 1")
	if steps := tm.steps(); len(steps) != 7 || w.Read("tracked") != "one\nwork\n" {
		t.Errorf("the steps were %v", steps)
	}
}

func TestARecoveryLeavesTheAgentOfACommandThatHasDied(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.OK("create", "mine", "--agent", "example", "--role", "task-plan")
	p.Start("task", "plan", "--agent", "example", "--permissions", "auto", "@sleep 1h")
	p.Await("the planner", func() bool { return strings.Contains(p.OK("status").Stdout, "working") })
	p.KillAll()
	if items := rig.JSON[[]recovery.Item](p.World, "recover"); len(items) != 1 || items[0].Name != "mine" {
		t.Errorf("it has recovered %+v", items)
	}
}
