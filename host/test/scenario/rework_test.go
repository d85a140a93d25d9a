package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/test/rig"
)

// asked has a creator act by the words of a rework: each line "do: COMMAND" of its brief is run.
const asked = `*:implement:*) if grep -q '^> do: ' "$brief"; then sed -n 's/^> do: //p' "$brief" | sh
	else %s; fi;;`

func TestAReworkGoesOnFromATasksWorkThroughTheGateAndTheReview(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t2:review:*) test -e mended && echo '[VERDICT: PASS]' || echo '[VERDICT: NOT PASS]';;
		t3:implement:1) echo three >> shared;;`+
		fmt.Sprintf(asked, `echo done > $task; test $task = t1 || echo two >> shared`))
	p.add("One")
	p.add("Two")
	p.add("Three")
	p.add("After two", "--after", "t2", "--hold")
	p.run("--max-loop", "1").Exits(6)
	p.Run("task", "rework", "t4", "more").Exits(1, "mam task edit t4")
	p.Run("task", "rework", "t1", " \n").Exits(1, "needs your words")
	p.Write(p.Dir+"/long", strings.Repeat("x", task.MaxRework+1))
	p.Run("task", "rework", "t1", "--file", p.Dir+"/long").Exits(1, "over the limit")
	p.With("MAM_SESSION=someone").Run("task", "rework", "t1", "more").Exits(1, "pane")

	p.Run("task", "rework", "T1", "do: echo größer >> t1").Exits(0, "stays merged", "--max-loop 1")
	p.Run("task", "rework", "t1", "do:", "touch", "again").Exits(0, "as well")
	// The failed work conflicts with what has merged since, and reaches its creator with markers.
	p.OK("task", "rework", "t2", `do: grep -v '^[<=>]\{7\}' shared > mended; cp mended shared`)
	p.run("--max-loop", "1").Exits(0)
	p.expect(subjects, "begin\nOne\nThree\nTwo\nRework \"One\"")
	p.expect("git show mam/next:t1 mam/next:t2 mam/next:again mam/next:shared", "done\ngrößer\ndone\nbegin\nthree\ntwo")
	p.told("t1:review:1", "What is merged", "> do: touch again", "> +größer", "has passed on the work")
	p.told("t2:implement:1", "to go on from", "conflicts in these files")
	p.told("t2:review:1", "b/t2")
	p.Run("task", "diff", "t1").Exits(0, "+done", "+größer")

	// A rework that fails leaves the merged work, and calling it off leaves the task as merged as it was.
	merged := p.task(1).Commit
	p.OK("task", "rework", "t1", "do: touch red")
	p.run("--max-loop", "1").Exits(6, "its earlier work stays merged")
	if brief := p.Read(p.Dir + "/t1:implement:1.md"); strings.Contains(brief, "touch again") {
		t.Errorf("words that were acted on are asked for again:\n%s", brief)
	}
	p.Run("task", "cancel", "t1").Exits(0, "stays merged")
	if t1 := p.task(1); t1.Status != task.Merged || t1.Commit != merged {
		t.Errorf("t1 is %+v", t1)
	}
	p.expect("git rev-parse mam/next", merged)
	p.Run("task", "land").Exits(0, "Landed 3 tasks")
}

func TestARevertGoesThroughTheGateAndFirstNamesWhatDependsOnIt(t *testing.T) {
	p := newProject(rig.OnTmux(t), fmt.Sprintf(asked,
		`echo done > $task; case $task in t4|t5) echo $task >> shared;; esac`))
	p.add("One")
	p.add("Two", "--after", "t1")
	p.add("Three", "--after", "t2")
	p.add("Four")
	p.add("Five")
	p.add("Later", "--after", "t1", "--hold")
	gate := "! test -e t2 || test -e t1"
	run := func() rig.Result {
		return p.Run("task", "run", "--agent", "example", "--permissions", "auto", "--validate", gate)
	}
	run().Exits(0)
	p.OK("task", "rework", "t1", "do: echo more >> t1; touch extra")
	run().Exits(0)
	p.Write("shared", "mine\n")
	tip := p.sh("git rev-parse mam/next")

	p.Run("task", "revert", "t6").Exits(1, "no merged work")
	p.With("MAM_SESSION=someone").Run("task", "revert", "t3").Exits(1, "pane")
	p.Run("task", "revert", "t1").Exits(1, "t2  Two", "t3  Three", "mam task revert t1 t2 t3", "--yes")
	p.Run("task", "revert", "t1", "--yes").Exits(1, "nothing was reverted", "the gate fails without t1")
	p.Run("task", "revert", "t3", "t4").Exits(1, "nothing was reverted", "shared", "mam task revert t3 t4 t5")
	p.expect("git rev-parse mam/next", tip)

	p.Run("task", "revert", "t2", "t1", "t3").Exits(0, "t1 is reverted on mam/next", "holds back")
	p.Run("task", "revert", "t1").Exits(0, "already")
	p.expect("git log -3 --format='%s %(trailers:key=Mam-Gate,valueonly,separator=)' mam/next",
		fmt.Sprintf("Revert \"One\" %s\nRevert \"Two\" %[1]s\nRevert \"Three\" %[1]s", gate))
	p.expect("git ls-tree --name-only mam/next; cat shared", ".gitignore\nshared\nt4\nt5\nmine")
	p.Run("task", "diff", "t1").Exits(0, "+done", "+more")
	p.OK("task", "release", "t6")
	run().Exits(6, "which is reverted")

	// Work that the user has squashed into their branch, and built on, comes out as well.
	p.sh("git checkout -q shared && git merge -q --squash mam/next && git commit -qm all && " +
		"touch own && git add own && git commit -qm own")
	p.OK("task", "revert", "t5")
	p.OK("task", "retry", "t1")
	run().Exits(0)
	p.told("t1:implement:1", "What was reverted")
	p.OK("task", "land")
	p.expect("ls; cat shared", "own\nshared\nt1\nt4\nt6\nbegin\nt4")
}

func TestARevertDuringARunStopsWhatBuildsOnItAndSurvivesAKill(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t2:implement:1) echo begun > t2; hold never;; t4:implement:1) hold go; touch t4;;`)
	p.add("One")
	p.add("Two", "--after", "t1")
	p.add("Three")
	p.add("Four")
	p.run("--parallel", "3", "--detach").Exits(0)
	p.awaitStep("t2:implement:1")
	p.awaitStatus(3, task.Merged)

	p.OK("task", "revert", "t1")
	p.Await("t2 to be set aside, with its work", func() bool { return p.task(2).Ref != "" })
	if t2 := p.task(2); t2.Status != task.Waiting {
		t.Errorf("t2 is %+v", t2)
	}

	// The command dies just as the branch has moved, and the run finds that out.
	slow := p.Write(p.Dir+"/slow/git", `#!/bin/sh
PATH=${PATH#*:} git "$@" || exit
case "$*" in *'mam: revert'*) touch `+p.Dir+`/moved; until test -f `+p.Dir+`/killed; do sleep 0.05; done;; esac`)
	p.Must(os.Chmod(slow, 0o755))
	revert := p.With("PATH="+filepath.Dir(slow)+":"+p.Mux.BinDir+":/usr/bin:/bin").Start("task", "revert", "t3")
	p.Await("the branch to move", func() bool {
		_, err := os.Stat(p.Dir + "/moved")
		return err == nil
	})
	p.Must(revert.Process.Kill())
	p.let("killed")
	p.awaitStatus(3, task.Reverted)
	p.let("go")
	p.Run("task", "wait").Exits(6)
	p.expect("git ls-tree --name-only mam/next", ".gitignore\nshared\nt4")
}
