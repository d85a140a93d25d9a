package scenario

import (
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig"
)

// checkout returns the path of one of the backlog's.
func (p project) checkout(name string) string {
	found, _ := filepath.Glob(filepath.Join(p.State, "backlogs", "*", name))
	return found[0]
}

func TestOnlyWhatWasReviewedIsMergedAndWhatCannotBeCommittedIsKept(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:review:1) hold go; echo '[VERDICT: PASS]';;
		t2:implement:1) mkdir src; echo work > src/kept; git init -q cloned;;`)
	p.add("One")
	p.run("--detach").Exits(0)
	p.awaitStep("t1:review:1")
	p.Write(p.checkout("work-1")+"/late", "written after the freeze")
	p.OK("task", "stop", "--now")
	p.let("go")
	p.add("Two")
	p.run("--max-loop", "1").Exits(6, "1 merged, 1 failed", ".work-1.kept")
	p.expect("git diff --name-only main mam/next; cat "+text.Quote(p.checkout(".work-1.kept"))+"/*/src/kept",
		"t1\nwork")
}

func TestAProtectedPathIsGuardedThroughARenameAndInAMergeOfTheBase(t *testing.T) {
	p := newProject(rig.OnTmux(t), "t1:implement:1) echo '*.key' >> list; echo task >> shared; hold go;;")
	p.sh("seq 20 > list; git add list; git commit -qm List")
	p.add("One")
	p.run("--detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.sh("git mv list .worktreeinclude; git commit -qm Rename")
	p.let("go")
	p.Run("task", "wait").Exits(7, "changes the protected .worktreeinclude")
	p.OK("task", "release", "t1")
	p.Run("task", "wait").Exits(0, "1 merged")

	// A commit that the user takes back needs no task any more.
	p.sh("echo oops >> shared; git commit -qam Oops")
	p.Run("task", "land").Exits(7, "Task t2")
	p.sh("git reset -q --hard HEAD~; seq 2 20 > .worktreeinclude; echo mine >> shared; git commit -qam Mine")
	p.Run("task", "land").Exits(7, "Task t3")
	p.OK("task", "edit", "t3", "--goal",
		"@sh git checkout -q HEAD -- .\n@sh cp \"$REPORT_BOX/brief.md\" "+p.Dir+"/last.md\n"+
			"@say [VERDICT: PASS]")
	p.run().Exits(7, "1 cancelled", "changes the protected .worktreeinclude")
	p.told("last", "> +1\n", "> -mine")
}

func TestARunThatNeverBeganMovesNoBranchOfTheUsersAndSetsNoGate(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	p.sh("git switch -qc feature; git commit -q --allow-empty -m Private")
	p.run("--into", "main").Exits(1, "main is a branch of yours")
	p.expect("git log --format=%s main", "begin")
	p.run().Exits(0)

	p.add("Two")
	lax := p.Start("task", "run", "--agent", "example", "--permissions", "auto", "--validate",
		"until test -e "+p.Dir+"/go; do sleep 0.05; done")
	lax.AwaitStderr("Trying the gate")
	p.Must(lax.Process.Kill())
	lax.Result()
	p.let("go")
	p.sh("touch red; git add red; git commit -qm Break")
	p.Run("task", "land").Exits(1, "the gate fails on feature itself")
}

func TestASetUpThatRewritesAFileVoidsNoVerdict(t *testing.T) {
	p := newProject(rig.OnTmux(t), "t1:implement:1) touch package.json;;")
	p.add("One")
	p.With("MAM_WORKTREE_SETUP=! test -e package.json || echo locked >> shared").
		Run("task", "run", "--agent", "example", "--permissions", "auto", "--no-gate").Exits(0, "1 merged")
	p.expect("git log -1 --format='%(trailers:key=Mam-Gate)' mam/next", "Mam-Gate: none")
}

func TestTheUsersOwnGitSettingsDropNoWorkUnseen(t *testing.T) {
	p := newProject(rig.OnTmux(t), "t1:implement:1) touch m.sql red; chmod +x shared;; t1:repair:2) rm red;;")
	p.sh("git config core.fileMode false; echo '*.sql' >> .git/info/exclude")
	p.add("One")
	p.run().Exits(0)
	p.told("t1:repair:2", "m.sql", ".gitignore")
	p.told("t1:review:2", "m.sql")
	p.expect("git ls-tree mam/next shared | cut -c-6", "100755")
}

func TestWorkThatIsGoneFromTheRepositoryHoldsUpNoOtherMerge(t *testing.T) {
	p := newProject(rig.OnTmux(t), "t1:implement:1) touch t1; hold go;;")
	p.add("One")
	p.add("Two")
	p.run("--detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.sh("git switch -q mam/next")
	p.let("go")
	p.Run("task", "wait").Exits(7, "2 merging")
	p.sh("rm -f .git/objects/$(git rev-parse " + p.task(1).Ref + " | sed 's|..|&/|'); git switch -q main")
	p.Run("task", "wait").Exits(6, "1 merged, 1 failed")
}
