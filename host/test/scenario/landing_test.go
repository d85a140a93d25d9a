package scenario

import (
	"fmt"
	"testing"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/test/rig"
)

// landed is what `task land --json` prints.
type landed struct {
	Branch, From, Commit string
	Tasks, Reverted      []task.ID
	Request              string `json:"pull_request"`
}

// land lands, and checks which tasks that has brought and which it has taken out.
func (p project) land(tasksAndReverted string, args ...string) landed {
	p.T.Helper()
	l := rig.JSON[landed](p.World, append([]string{"task", "land"}, args...)...)
	if got := fmt.Sprint(l.Tasks, l.Reverted); got != tasksAndReverted {
		p.T.Fatalf("landing %q has brought and reverted %s, want %s", args, got, tasksAndReverted)
	}
	return l
}

const (
	onMain      = "git log --reverse --format=%s main"
	allBranches = "git for-each-ref refs/heads; git status --porcelain"
	filesOf     = "git ls-tree --name-only "
)

func TestSomeTasksAreLandedAloneAndTheRestGoesOn(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t2:implement:1) echo two >> shared;;
		t3:implement:1) echo three >> shared;;
		t4:implement:1) if test -e t4; then echo better > t4; else echo done > t4; fi;;
		t6:implement:1) touch needs-t5;;`)
	p.add("One")
	p.add("Two")
	p.add("Three")
	p.add("Four")
	p.add("Five", "--after", "t4")
	p.add("Six")
	p.add("Seven", "--hold")
	gate := "git rev-parse HEAD^{tree} >> " + p.Dir + "/gated; ! test -e needs-t5 || cat t5"
	run := func() { p.run("--validate", gate, "--parallel", "1").Exits(0) }
	p.OK("task", "edit", "t4", "t5", "t6", "--priority", "3")
	run()

	before := p.sh(allBranches)
	p.Run("task", "land", "t1", "t7").Exits(1, "t7 is held")
	p.Run("task", "land", "t9").Exits(1, "no task t9")
	p.Run("task", "land", "t3").Exits(1, "t3 conflicts with main in shared", "Try: mam task land t2 t3")
	p.Run("task", "land", "t6").Exits(1, "the gate fails on main with only these tasks", "Probably missing: t5.")
	p.expect(allBranches, before)

	if l := p.land("[t1] []", "t1"); l.Commit != p.task(1).Commit || l.Commit != p.sh("git rev-parse main") {
		t.Errorf("the first task was not landed as it is: %+v", l)
	}
	p.Run("task", "land", "T5").Exits(0, "t4 is landed too, since t5 comes after it", "Landed 2 tasks on main")
	p.expect(onMain+"; tail -1 "+p.Dir+"/gated", "begin\nOne\nFour\nFive\n"+p.sh("git rev-parse main^{tree}"))
	p.Run("task", "land", "t4").Exits(0, "t4 is landed already", "Nothing to land")
	// A landing that the user has undone is made again.
	p.sh("git reset -q --hard HEAD^^; touch mine; git add mine; git commit -qm Mine")
	p.land("[t4 t5] []", "t5")
	p.land("[t6] []", "t6")

	// The base has copies of what is now reworked and reverted.
	p.OK("task", "rework", "t4", "@sh sh "+p.script)
	run()
	p.OK("task", "revert", "t6")
	p.OK("task", "revert", "t3")
	p.Run("task", "land", "t3").Exits(0, "t3 is reverted, and is left out", "Nothing to land")
	p.land("[t4] [t6]", "t4", "t6")
	p.expect("ls; cat t4", "mine\nshared\nt1\nt4\nt5\nbetter")
	p.land("[t2] []")
	p.expect("ls; cat t4 shared", "mine\nshared\nt1\nt4\nt5\nbetter\nbegin\ntwo")
	p.land("[] []")
	p.OK("task", "release", "t7")
	run()
	p.expect("git rev-parse mam/next^", p.sh("git rev-parse main"))
}

func TestABranchThatIsMergedLaterBringsNothingRevertedBack(t *testing.T) {
	for name, merge := range map[string]string{
		"merge": "git merge -q --no-edit try", "squash": "git merge -q --squash try; git commit -qm Squashed",
		"rebase": "git cherry-pick main..try",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(rig.OnTmux(t), `t3:implement:1) if test -e t3; then echo better; else echo done; fi > new
				mv new t3;;`)
			p.add("One")
			p.add("Two")
			p.add("Three")
			p.run().Exits(0)
			main := p.sh("git branch mine; git rev-parse main")
			p.Run("task", "land", "--branch", "mine").Exits(1, "mine is a branch of yours")
			p.Run("task", "land", "--branch", "main").Exits(1, "leave it out")
			p.Run("task", "land", "--branch", "a..b").Exits(1, "not a valid branch name")
			p.land("[t2] []", "t2", "--branch", "try")
			p.sh("git switch -q try")
			p.Run("task", "land", "--branch", "try").Exits(1, "try is checked out")
			p.sh("git commit -q --allow-empty -m Mine; git switch -q main")
			p.Run("task", "land", "--branch", "try").Exits(1, "has changed since mam made it")
			p.sh("git branch -f try try^")
			p.land("[t2 t3] []", "t2", "t3", "--branch", "try")
			p.expect("git rev-parse main; "+filesOf+"try", main+"\n.gitignore\nshared\nt2\nt3")

			p.OK("task", "revert", "t2")
			p.OK("task", "rework", "t3", "@sh sh "+p.script)
			p.run().Exits(0)
			p.sh("touch other; git add other; git commit -qm Other; " + merge)
			p.land("[t1 t3] [t2]")
			p.expect("ls; cat t3", "other\nshared\nt1\nt3\nbetter")
		})
	}
}

func TestTasksAreLandedDuringARunAfterAKillAndAfterARebaseByHand(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) echo one >> shared;;
		t4:implement:1) hold go; touch t4;;`)
	for _, title := range []string{"One", "Two", "Three", "Four"} {
		p.add(title)
	}
	p.run("--detach").Exits(0)
	p.awaitStatus(3, task.Merged)
	killed := p.Start("task", "land", "t3", "--validate", "touch "+p.Dir+"/gating; sleep 60")
	p.Await("the gate", func() bool { return p.sh("ls "+p.Dir+"/gating 2>/dev/null || true") != "" })
	p.Must(killed.Process.Kill())
	killed.Result()
	p.expect(onMain, "begin")
	p.land("[t3] []", "t3")
	p.let("go")
	p.Run("task", "wait").Exits(0, "4 merged")

	// The base conflicts with a task that stays behind, and has a copy of one that is reverted.
	p.land("[t2] []", "t2", "--branch", "try")
	p.OK("task", "revert", "t2")
	p.sh("git merge -q try; echo mine >> shared; git commit -qam Clash")
	p.land("[t4] []", "t4")
	p.Run("task", "land").Exits(7, "Task t5 merges the two")
	p.OK("task", "edit", "t5", "--goal", "@sh grep -v '^[<=>]\\{7\\}' shared > m; mv m shared\n@say [VERDICT: PASS]")
	p.run().Exits(0)
	p.Run("task", "land", "t1").Exits(1, "Probably missing: t5")
	p.Run("task", "land", "t5").Exits(0, "that is landed too: t1")
	p.expect("ls; cat shared", "shared\nt3\nt4\nbegin\none\nmine")

	p.add("Six")
	p.add("Seven")
	p.add("Eight")
	p.run().Exits(0)
	p.sh("touch other; git add other; git commit -qm Other; git rebase -q main mam/next; git switch -q main")
	p.land("[t7] []", "t7")
	p.land("[t6 t8] []")
}

func TestLandingOffersToTickTheCheckList(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	list := func(boxes string) (text string) {
		for i, title := range []string{"One", "Two", "Three", "Four"} {
			text += fmt.Sprintf("- [%c] %s\r\n  @sh sh %s\r\n", boxes[i], title, p.script)
		}
		return "\ufeff# Plan\r\n" + text
	}
	expect := func(path, boxes string) {
		t.Helper()
		if got := p.Read(path); got != list(boxes) {
			t.Fatalf("want the boxes %q, got %q", boxes, got)
		}
	}
	p.Write("docs/my plan.md", list("    "))
	p.sh("git add .; git commit -qm Plan")
	p.run("docs/my plan.md").Exits(0)

	p.Run("task", "tick", "t1").Exits(1, "only a task that is merged and landed")
	p.Run("task", "land", "--tick", "--branch", "b").Exits(1, "mam task tick")
	p.Run("task", "land", "t2").Exits(0, "To tick t2 in docs/my plan.md: mam task tick")
	expect("docs/my plan.md", "    ")
	p.In(p.Folder+"/docs").Run("task", "tick").Exits(0, "Ticked t2")
	expect("docs/my plan.md", " x  ")
	p.OK("task", "land", "t3", "--tick")
	expect("docs/my plan.md", " xx ")
	asked := atTerminal(t, p.World, "task", "land", "t1")
	asked.sees("Also tick t1 in docs/my plan.md? [y/N]")
	asked.press("y", "Enter")
	asked.sees("exit 0")
	expect("docs/my plan.md", "xxx ")
	p.OK("task", "import", "docs/my plan.md").Exits(0, "0 added")

	p.land("[t4] []", "--branch", "b")
	p.sh("git merge -q --squash b; git mv 'docs/my plan.md' moved.md; git commit -qam Squashed")
	p.Run("task", "tick", "t4").Exits(1, "mam task tick t4 --file PATH")
	p.OK("task", "tick", "t4", "--file", "moved.md")
	expect("moved.md", "xxxx")
	p.Run("task", "tick").Exits(0, "Nothing to tick")
}
