package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// surroundings prints what a shell has inherited.
const surroundings = `umask; ulimit -Sn; ulimit -Hn; ps -o nice= -p $$; echo "$TMPDIR $LANG"; command -v git; ` +
	`perl -e 'print "ignored: ", grep({ $SIG{$_} } qw(HUP INT TSTP)), "\n"'`

// leaveJobOpen starts the supervisor from a shell with no programs on its PATH, whose temporary folder then goes.
func leaveJobOpen(w *rig.World, shell string) {
	temp := w.Mkdir(w.Dir, "passing")
	line := shell + ` env PATH=/none LANG=C "$0" job submit --to human --prompt wait`
	w.With("TMPDIR="+temp).Spawn("/bin/sh", "-c", line, w.Mam).Result().Exits(0)
	w.Await("a supervisor", func() bool { return w.Supervisor().PID != 0 })
	w.Must(os.RemoveAll(temp))
}

func TestAJobsCommandsRunAsItsSubmitterWouldRunThem(t *testing.T) {
	w := rig.OnTmux(t).With("API_KEY=walrus-31f7")
	name := w.Create()
	leaveJobOpen(w, "umask 077; ulimit -n 64; trap '' HUP INT TSTP; exec nice -n 15")
	notified := filepath.Join(w.Dir, "notified")
	w.Configure("notify_command: |\n  (" + surroundings + ") > $HOME/new; mv $HOME/new " + notified + "\n")
	const own = "umask 027; ulimit -Sn 321; "
	want, _, _ := strings.Cut(w.Spawn("/bin/sh", "-c", own+surroundings).Result().Stdout, "ignored: ")
	want += "ignored: \n" // even if the tests run under nohup
	w.Spawn("/bin/sh", "-c", own+`exec "$@"`, "sh", w.Mam, "job", "submit", "--to", name, "--prompt", "@say hi",
		"--wait", "--validate", "("+surroundings+") > validated").Result().Exits(0)
	w.Await("the notice", func() bool { return w.Read(notified) != "" })
	if w.Read("validated") != want || w.Read(notified) != want {
		t.Errorf("the submitter has\n%sthe validation\n%sand notify_command\n%s",
			want, w.Read("validated"), w.Read(notified))
	}
	w.Must(filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(w.Read(path), "walrus-31f7") {
			t.Errorf("%s holds the submitter's key", path)
		}
		return nil
	}))
}

func TestACrampedSupervisorGoesBeforeAFreerShellStoresItsJob(t *testing.T) {
	w := rig.OnTmux(t)
	leaveJobOpen(w, "ulimit -n 64; exec")
	cramped := w.Supervisor()
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	var submit *rig.Command
	w.Must(r.Update(t.Context(), func(*registry.Tx) error {
		submit = w.Start("job", "submit", "--to", "human", "--prompt", "next")
		w.Await("the supervisor to go while no job can be stored", func() bool { return cramped.Life() == proc.Gone })
		return nil
	}))
	submit.Result().Exits(0)
}

// createUnder starts the example agent from a shell with a umask, and returns the session's name.
func createUnder(w *rig.World, umask string, agentArgs ...string) string {
	w.T.Helper()
	shell := []string{"/bin/sh", "-c", "umask " + umask + `; exec "$0" create --agent example -- "$@"`, w.Mam}
	return strings.TrimSpace(w.Spawn(append(shell, agentArgs...)...).Result().Exits(0).Stdout)
}

// installVersion puts mam and the example in a folder of their own, and points the world's link at it.
func installVersion(w *rig.World, version string) string {
	dir := w.Mkdir(w.Dir, version)
	for _, name := range []string{"mam", "mam-plugin-example", "mam-example-agent"} {
		// A copy made by this process could not be run while another test forks.
		w.Spawn("cp", "-p", filepath.Join(rig.Bin, name), dir).Result().Exits(0)
	}
	w.Must(os.Symlink(filepath.Join(dir, "mam"), w.Mam+".new"))
	w.Must(os.Rename(w.Mam+".new", w.Mam))
	return dir
}

func TestWorkGoesOnAfterAnUpgradeByRepointingALink(t *testing.T) {
	w := rig.OnTmux(t)
	w.Mam = filepath.Join(w.Mkdir(w.Dir, "bin"), "mam")
	old := installVersion(w, "v1")
	linked := w.Create()
	w.Spawn(filepath.Join(old, "mam"), "create", "direct", "--agent", "example").Result().Exits(0)
	gate := filepath.Join(w.Dir, "gate")
	across, next := w.Submit(linked, "@until "+gate+"\n@say across"), w.Submit(linked, "@say next")
	awaitStarted(w, across)
	supervisor := w.Supervisor()

	installVersion(w, "v2")
	w.Must(os.RemoveAll(old))
	w.Write(gate, "")
	w.Run("job", "wait", across, next, "--for", "20s").Exits(0, "across", "next")
	w.Do("direct", "@say too", "--timeout", "20s").Exits(0, "too")
	if supervisor.Life() != proc.Gone {
		t.Error("the supervisor of the removed version runs on")
	}
}

func TestALoopDependsNeitherOnWhoStartedTheSupervisorNorOnAReviewerStayingUp(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:implement:1) hold; echo two > tracked;; a:review:1) echo '[VERDICT: PASS]';;`, "a")
	prepared := filepath.Join(w.Dir, "prepared")
	w.Configure("worktree_setup: umask > " + prepared + "\n")
	// Nothing in this shell is a reason to replace its supervisor.
	leaveJobOpen(w, "umask 077; exec")
	w.Spawn("/bin/sh", "-c", `umask 027; exec "$@"`, "sh", w.Mam, "loop", "--task", tm.task, "--detach",
		"--validate", "test $(umask) = 0027").Result().Exits(0)
	tm.awaitStep("c:implement:1")
	reviewer := onRecord(w, "a").Run.Agent
	reviewer.Signal(syscall.SIGKILL)
	awaitGone(w, "the reviewer", reviewer)
	w.Write(w.Dir+"/go", "")
	w.Await("the review to be queued", func() bool {
		return slices.ContainsFunc(rig.JSON[[]view.Job](w, "job", "list"), func(j view.Job) bool {
			return j.WaitingFor == job.Lost
		})
	})
	w.OK("resume", "a")
	w.Run("loop", "wait").Exits(0, "passed")
	if got := w.Read(prepared); got != "0027\n" {
		t.Errorf("worktree_setup had the umask %s", got)
	}
}
