package scenario

import (
	"os"
	"testing"

	"mam.local/mam/host/test/rig"
)

func TestMergingWaitsForAPersonAndBlamesNoTask(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) touch t1; hold go;;
		t3:implement:1) touch t3 $dir/outage;;`)
	p.add("One")
	p.add("Two")
	p.run("--max-loop", "1", "--detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.sh("git switch -q mam/next")
	p.let("go")
	p.Run("task", "wait").Exits(7, "mam/next is checked out", "2 merging")
	p.expect("git status --porcelain; "+subjects, "begin")
	p.sh("git switch -q main")
	p.Run("task", "wait").Exits(0, "2 merged")
	tip := p.sh("git rev-parse --short=12 mam/next")

	p.add("Three")
	p.run("--max-loop", "1").Exits(7, "the gate fails on mam/next itself", "1 ready")
	p.Must(os.Remove(p.Dir + "/outage"))
	p.sh("git branch -D mam/next")
	p.Run("task", "wait").Exits(7, "git branch -f mam/next "+tip)
	p.sh("git branch mam/next " + tip)
	p.Run("task", "wait").Exits(0, "3 merged")
	p.expect("grep -c t3 "+p.Dir+"/steps", "2")
}

func TestAMovedBaseIsTakenInThroughTheGateAndASquashCountsAsLanded(t *testing.T) {
	p := newProject(rig.OnTmux(t), "t1:implement:1) echo task >> shared;;")
	p.add("One")
	p.run().Exits(0)

	p.sh("touch red; git add red; git commit -qm Break")
	p.Run("task", "land").Exits(1, "the gate fails on main itself")
	p.sh("git rm -q red; echo mine >> shared; git commit -qam Clash")
	p.Run("task", "land").Exits(7, "Task t2 merges the two")
	p.OK("task", "edit", "t2", "--goal", "@sh grep -v '^[<=>]\\{7\\}' shared > m; mv m shared\n"+
		"@say [VERDICT: PASS]")
	p.run().Exits(0, "2 merged")
	p.expect("git rev-parse mam/next^2; git show mam/next:shared", p.sh("git rev-parse main")+"\nbegin\ntask\nmine")

	p.sh("git commit -q --amend -m Reworded")
	p.Run("task", "land").Exits(1, "main was rewritten", "git rebase --onto")
	p.sh("git reset -q --hard mam/next^2; touch other; git add other; git commit -qm Other")
	p.Run("task", "land").Exits(0, "main has moved", "Landed 2 tasks")
	p.expect("git log -1 --format=%s main; ls", "Merge main into mam/next\nother\nshared")

	p.add("Three")
	p.run().Exits(0)
	p.sh("git merge -q --squash mam/next; git commit -qm Squashed; echo edited > t3; git commit -qam Edited")
	p.Run("task", "land").Exits(0, "Nothing to land")
	p.add("Four")
	p.run().Exits(0)
	p.expect("git rev-parse mam/next^", p.sh("git rev-parse main"))

	p.sh("touch red; git add red; git commit -qm Rename")
	p.Run("task", "land", "--validate", "true").Exits(0, "Landed 1 task")
	p.sh("git rm -q red t4; git commit -q --amend -m Amended")
	p.add("Five")
	p.run().Exits(0)
	p.expect("git rev-parse mam/next^", p.sh("git rev-parse main"))
}
