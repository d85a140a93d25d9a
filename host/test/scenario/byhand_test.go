package scenario

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/clean"
	"mam.local/mam/host/test/rig"
)

func (p project) expectUnlanded(want bool) {
	p.T.Helper()
	if s := rig.JSON[view.Summary](p.World, "summary"); s.Unlanded != want {
		p.T.Fatalf("want unlanded work to be %t in %+v", want, s)
	}
}

func TestWhatIsDecidedAfterTheUserHasCopiedTheBranchOutlastsItsSquash(t *testing.T) {
	for name, more := range map[string]bool{"alone": false, "with more work": true} {
		t.Run(name, func(t *testing.T) {
			p := newProject(rig.OnTmux(t), `t1:implement:1) if test -e key; then rm key; else touch t1 key; fi;;`)
			p.add("One")
			p.add("Two")
			p.run().Exits(0)
			p.sh("git branch request mam/next")
			p.OK("task", "revert", "t2")
			p.OK("task", "rework", "t1", "Remove the key")
			landing, files := "[t1] [t2]", ".gitignore\nshared\nt1"
			if more {
				p.add("Three")
				landing, files = "[t1 t3] [t2]", files+"\nt3"
			}
			p.run().Exits(0)
			p.OK("task", "land", "--branch", "later")
			p.sh("git merge -q --squash request; git commit -qm Squashed")

			expectItems(t, cleanWith(p.World, "--all", "--dry-run").Removed, clean.Task, "")
			p.expectUnlanded(true)
			p.run().Exits(0)
			p.expect(filesOf+"mam/next", files)
			p.land(landing)
			p.expect(filesOf+"main", files)
			p.expectUnlanded(false)
		})
	}
}

func TestTheSummaryFollowsWhatTheUserDoesWithGit(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	p.run().Exits(0)
	p.sh("git merge -q --squash mam/next; git commit -qm Squashed")
	p.expectUnlanded(false)
	p.sh("git reset -q --hard HEAD^; git commit -q --allow-empty -m Other")
	p.expectUnlanded(true)
	p.land("[t1] []")
	p.expectUnlanded(false)

	p.add("Two")
	p.run("--into", "first").Exits(0)
	p.add("Three")
	p.run("--into", "second").Exits(0, "mam task land --into first")
	p.OK("task", "revert", "t2")
	p.expect("git diff --name-only main first; git diff --name-only main second", "t3")
}

func TestABranchThatTheUserHasRebasedIsGatedBeforeItIsLanded(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t1:implement:1) touch x;;`)
	p.add("One")
	p.run().Exits(0)
	p.Run("task", "land", "--validate", "false").Exits(1, "nothing was landed")
	p.sh("touch y; git add y; git commit -qm Mine; git rebase -q main mam/next; git switch -q main")
	before := p.sh(allBranches)
	p.Run("task", "land").Exits(1, "nothing was landed", "the gate fails")
	p.Run("task", "land", "t1", "--branch", "some").Exits(1, "nothing was landed", "the gate fails")
	p.expect(allBranches, before)
	p.sh("git switch -q mam/next; git rm -q y; git commit -qm Mend; git switch -q main")
	p.land("[t1] []")
}

func TestRevertingWhatConflictsWithTheBaseLetsTheRestLand(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t1:implement:1) echo theirs > shared;;`)
	p.add("One")
	p.add("Two")
	p.run().Exits(0)
	p.sh("echo mine > shared; git commit -qam Mine")
	p.Run("task", "land").Exits(7, "t3")
	p.OK("task", "revert", "t1")
	p.land("[t2] []")
	p.expect("cat shared", "mine")
}

func TestATaskThatWasSquashedIsStillShownAndRevertedOnceGitHasCollectedItsGarbage(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	p.run().Exits(0)
	p.OK("clean", "--all", "--yes")
	p.sh("git merge -q --squash mam/next; git commit -qm Squashed; git branch -qD mam/next; " +
		"git reflog expire --expire=now --all; git gc -q --prune=now")
	p.Run("task", "diff", "t1").Exits(0, "+done")
	p.OK("task", "revert", "t1")
	p.land("[] [t1]")
}

func TestOnlyTheStateThatTheUserHasTakenCountsAsLanded(t *testing.T) {
	const squash = "git merge -q --squash request; git commit -qm Squashed"
	for name, c := range map[string]struct{ before, after, take, landing, files string }{
		"work between":      {"", "add revert:t2", squash, "[t3] [t2]", "t1\nt3"},
		"an earlier revert": {"revert:t1 retry:t1 add land:--branch:offer", "revert:t3", squash, "[] [t3]", "t1\nt2"},
		"a retry after a rebase": {
			"revert:t2", "retry:t2", "git commit -q --allow-empty -m Mine; git cherry-pick main..request", "[t2] []",
			"t1\nt2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(rig.OnTmux(t), "")
			do := func(steps string) {
				for step := range strings.FieldsSeq(steps) {
					if step == "add" {
						p.add("More")
					} else {
						p.OK(append([]string{"task"}, strings.Split(step, ":")...)...)
					}
					p.run().Exits(0)
				}
			}
			do("add add " + c.before)
			p.sh("git branch request mam/next")
			do(c.after)
			p.sh(c.take)
			p.land(c.landing)
			p.expect("ls t?", c.files)
		})
	}
}

func TestWorkThatTheUserHasDroppedIsNeitherCalledLandedNorCleaned(t *testing.T) {
	p := newProject(rig.OnTmux(t), `t2:implement:1) if test -e key; then rm key; else touch t2 key; fi;;`)
	p.add("Reset away")
	p.run().Exits(0)
	p.land("[t1] []")
	p.sh("git reset -q --hard HEAD^; git commit -q --allow-empty -m Other")
	p.Run("summary").Exits(0, "not found on main")

	p.add("Reworked")
	p.run().Exits(0)
	p.sh("git branch request mam/next")
	p.OK("task", "rework", "t2", "Remove the key")
	p.run().Exits(0)
	p.sh("git merge -q --squash request; git commit -qm Squashed; git branch -qD mam/next")
	expectItems(t, cleanWith(p.World, "--all", "--yes").Removed, clean.Task, "")
	if s := rig.JSON[view.Summary](p.World, "summary", "--since", "1h"); !s.Merged[0].Gone || !s.Merged[1].Gone {
		t.Errorf("the summary has %+v", s.Merged)
	}
}

func TestARevertNamesTheBranchThatStillHasTheWork(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	p.run().Exits(0)
	p.land("[t1] []", "--branch", "offer")
	p.Run("task", "revert", "t1").Exits(0, "offer still has t1")
}
