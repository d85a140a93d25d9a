package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig"
)

func TestARunThatWouldWasteTheNightIsRefusedWithItsFix(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	p.Run("task", "run").Exits(1, "--permissions", "--validate", "--no-gate")
	p.run("--into", "main").Exits(1, "main is checked out")
	p.run("--reviewer", "nobody").Exits(1, "nobody")

	p.let("outage")
	p.Configure("agents: {wary: {plugin: example, args: [--trust]}}\n")
	p.run("--reviewer", "wary").Exits(1, "the gate fails on main itself", "Trust this folder?", "mam attach")
	p.Must(os.Remove(p.Dir + "/outage"))
	p.With("MAM_WORKTREE_SETUP=echo no network; exit 1").
		Run("task", "run", "--agent", "example", "--permissions", "auto", "--no-gate").
		Exits(1, "the set-up fails", "no network")
	p.Run("task", "run", "--agent", "example", "--permissions", "auto", "--validate", "echo >> shared").
		Exits(1, "changed shared")

	p.sh("git config commit.gpgSign true; git config gpg.program false")
	p.run().Exits(1, "sign")
	p.sh("git config commit.gpgSign false; git switch -q --detach")
	p.run().Exits(1, "detached")
	p.sh("git switch -q main")
	p.Write("mam.yaml", "validate: touch "+p.Dir+"/proposed\n")
	p.run().Exits(1, "mam allow")
	p.expect("git diff main mam/next --; cat "+p.Dir+"/steps 2>/dev/null || :", "")

	p.OK("allow", "--yes")
	p.Configure("")
	p.sh("ssh-keygen -qt ed25519 -N '' -f " + p.Dir + "/key; git config gpg.format ssh; " +
		"git config user.signingKey " + p.Dir + "/key; git config commit.gpgSign true")
	p.With("MAM_PERMISSIONS=auto").Run("task", "run").Exits(0, "1 merged")
	p.expect("test -e "+p.Dir+"/proposed; git cat-file commit mam/next | grep -c 'BEGIN SSH SIGNATURE'", "1")
	p.expectNoAgents()
}

func (p project) runner() proc.ID {
	p.T.Helper()
	var found []proc.ID
	p.Await("the run to have one process", func() bool {
		found = p.Running(proc.BacklogCommand)
		return len(found) == 1
	})
	return found[0]
}

func TestTasksAreSteeredDuringARunThatOutlivesItsProcessAndItsAgents(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) echo try >> tries; touch $dir/tried-$(grep -c . tries); hold go;;
		t2:implement:1) echo half > t2;;
		t3:implement:1) echo 'job_timeout: 9h' > mam.yaml;;`)
	awaitFile := func(name string) {
		p.Await(name, func() bool {
			_, err := os.Stat(filepath.Join(p.Dir, name))
			return err == nil
		})
	}
	p.add("Long")
	p.run("--until", "2020-01-01T00:00").Exits(7, "1 ready")
	p.run("--parallel", "2", "--detach").Exits(0)
	p.run("--parallel", "2", "--detach").Exits(0, "Joining")
	p.run("--parallel", "3").Exits(1, "another --parallel", "mam task stop")
	awaitFile("tried-1")

	p.add("Unwanted", "--acceptance", "@ask May I?")
	p.Await("the dialog to show", func() bool { return strings.Contains(p.task(2).Detail, "May I? (mam attach t2-") })
	p.OK("task", "cancel", "t2")
	p.Await("the work of t2 to be kept", func() bool { return p.task(2).Ref != "" })
	p.Run("task", "diff", "t2").Exits(0, "+half")

	p.EndForGood(p.runner())
	p.Agent("t1-creator").Signal(syscall.SIGKILL)
	p.Run("task", "list").Exits(0, "lost its process")
	p.Run("task", "wait", "--for", "10ms").Exits(7)
	awaitFile("tried-2")
	p.OK("task", "hold", "t1")
	p.Run("task", "wait").Exits(0, "t1  held", "mam task release t1")
	p.OK("task", "release", "t1")
	p.run("--detach").Exits(0)
	awaitFile("tried-3")
	p.Run("task", "stop", "--now").Exits(0, "has ended")
	p.expectNoAgents()

	p.let("go")
	p.add("Settings")
	p.run("--max-loop", "1").Exits(7, "changes the protected mam.yaml", "waits for you", "mam task stop")
	p.expect(subjects+"; git show mam/next:tries | grep -c try", "begin\nLong\n4")
	p.OK("task", "release", "t3")
	p.Run("task", "wait").Exits(0, "2 merged")
	p.expect("grep -c t3:review "+p.Dir+"/steps", "1")
}

func TestAGateThatPassesOnASecondTryIsReportedAsFlaky(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.add("One")
	flaky := "! test -e t1 || ! mkdir " + p.Dir + "/once"
	p.Run("task", "run", "--agent", "example", "--permissions", "auto", "--validate", flaky).Exits(0, "flaky")
	p.told("t1:review:1", "look for a flaky test")
}
