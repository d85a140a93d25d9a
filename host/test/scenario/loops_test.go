package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// team is a repository with a creator and reviewers, who all act by one script.
type team struct {
	*rig.World
	task string
}

// newTeam takes the cases of a shell `case` on "session:step:round". $checkout is a reviewer's.
func newTeam(w *rig.World, cases string, reviewers ...string) team {
	script := w.Write(w.Dir+"/play.sh", `brief=$REPORT_BOX/brief.md
checkout=$(sed -n 's/^- Checkout: //p' "$brief")
step=$MAM_SESSION:$(sed -n 's/^Step: \([a-z]*\), round \([0-9]*\).*/\1:\2/p' "$brief")
echo "$step" >> `+w.Dir+`/steps
hold() { until test -f `+w.Dir+`/go; do sleep 0.05; done; }
case $step in `+cases+` esac`)
	tm := team{w, "the task\n@sh sh " + script}
	w.Write("tracked", "one\n")
	tm.git("init", "-q")
	tm.git("add", ".")
	tm.git("commit", "-qm", "begin")
	w.OK("create", "c", "--agent", "example", "--permissions", "auto")
	for _, name := range reviewers {
		w.OK("create", name, "--agent", "example", "--role", "reviewer")
	}
	return tm
}

func (tm team) git(args ...string) string {
	tm.T.Helper()
	return tm.Spawn(append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"},
		args...)...).Result().Exits(0).Stdout
}

func (tm team) steps() []string { return strings.Fields(tm.Read(tm.Dir + "/steps")) }

func (tm team) awaitStep(step string) {
	tm.T.Helper()
	tm.Await(step, func() bool { return slices.Contains(tm.steps(), step) })
}

func TestALoopRefusesFixesPassesAndLands(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		tm := newTeam(w, `
			c:implement:1) echo draft > 새파일; touch ok;;
			c:fix:2) grep -q '> 초안입니다' "$brief" && echo final > 새파일;;
			?:review:1) grep -q '^+draft' "$checkout.diff" && printf '초안입니다\r\n**[VERDICT: NOT PASS]**\r\n';;
			?:review:2) grep -q final "$checkout/새파일" && echo '[VERDICT: PASS]';;`, "a", "b")
		w.Write("tracked", "staged\n")
		tm.git("add", "tracked")
		before := tm.git("rev-parse", "HEAD") + tm.git("diff", "--cached") + tm.git("branch")

		r := w.Run("loop", "--task", tm.task, "--all-reviewer", "--validate", "test -f ok", "--job-timeout", "10m",
			"--json").Exits(0, "a would stop to ask permission", "mam loop land")
		l := rig.Decode[view.Loop](r)
		if after := tm.git("rev-parse", "HEAD") + tm.git("diff", "--cached") + tm.git("branch"); after != before ||
			l.Round != 2 || len(l.Steps) != 6 {
			t.Errorf("before %s\nafter %s\n%+v", before, after, l)
		}
		if last := l.Steps[5]; !strings.Contains(w.Read(".agents/reports/b/report-"+string(last.JobID)+".md"),
			"PASS") || w.Job(string(last.JobID)).TimeoutSec != 600 {
			t.Errorf("the last step is %+v", last)
		}
		w.Run("job", "list", "--tree").Exits(0, string(l.LoopID)+"\n├─"+string(l.Steps[0].JobID))
		w.Run("loop", "diff").Exits(0, "+final")

		w.Write("새파일", "changed since")
		w.OK("loop", "land", string(l.LoopID), "--branch", "done")
		w.Run("loop", "land", "--branch", "bad name").Exits(1)
		left, _ := filepath.Glob(w.Folder + "/.mam/review/*")
		if tree := tm.git("rev-parse", "done^{tree}"); tree != l.Tree+"\n" ||
			strings.Contains(tm.git("ls-tree", "done"), ".agents") ||
			len(left) > 0 || strings.Count(tm.git("worktree", "list"), "\n") != 1 {
			t.Errorf("landed %s, passed %s, left %v", tree, l.Tree, left)
		}
	})
}

func TestALoopChecksBeforeItSpendsAToken(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("loop", "--task", "x").Exits(1, "git")
	tm := newTeam(w, `c:*) hold;;`)
	w.Run("loop", "--task", "x").Exits(1, "--role reviewer")
	w.Run("loop", "--task", "x", "--reviewer", "c").Exits(1, "its own work")
	w.Run("loop", "--task", "x", "--reviewer", "nobody").Exits(1, "not found")
	w.OK("create", "a", "--agent", "example", "--role", "reviewer")
	w.Run("loop", "--task", "x", "--base", "nowhere").Exits(1, "nowhere")
	w.Run("job", "list", "--json").Exits(0, "[]")

	id := strings.TrimSpace(w.OK("loop", "--task", tm.task, "--detach").Stdout)
	tm.awaitStep("c:implement:1")
	w.Run("loop", "--task", "x").Exits(1, id+" is running")
	w.Run("loop", "land", "--branch", "b").Exits(1, "only work that has passed")
	w.Run("loop", "wait", "--for", "10ms").Exits(7)
	w.OK("loop", "cancel", id)
	w.Run("loop", "wait", id).Exits(6, "cancelled")
	w.Do("c", "free again").Exits(0)
}

func TestAVerdictCountsOnlyForTheFrozenTree(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `
		c:*) touch new;;
		a:review:1) echo mine > "$checkout/tracked"; echo '[VERDICT: PASS]';;
		b:review:1) echo meddled >> tracked; echo '[VERDICT: PASS]';;
		b:review:2) echo '[VERDICT: PASS]';;`, "a", "b")
	w.Run("loop", "--task", tm.task, "--max-loop", "1").Exits(7, "void, since it changed tracked", "mam loop resume")
	w.Run("loop", "resume", "--reviewer", "b").Exits(6, "changed after it was frozen")
	w.Run("loop", "resume", "--max-loop", "2").Exits(0, "passed")
	if want := []string{
		"c:implement:1", "a:review:1", "a:review:1", "b:review:1", "b:review:2",
	}; !slices.Equal(tm.steps(), want) {
		t.Errorf("the steps were %v", tm.steps())
	}
}

func TestALoopSurvivesARebootWithNoFinishedStepRunAgain(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `
		c:*) echo work >> tracked;;
		a:*) echo '[VERDICT: PASS]';;
		b:*) hold; echo '[VERDICT: PASS]';;`, "a", "b")
	waiter := w.Start("loop", "--task", tm.task, "--all-reviewer")
	waiter.AwaitStderr("review by a: PASS")
	tm.awaitStep("b:review:1")
	w.Must(waiter.Process.Signal(os.Kill))
	for left := w.Processes(); len(left) > 0; left = w.Processes() {
		proc.End(t.Context(), 0, left...)
	}
	w.Write(w.Dir+"/go", "")

	w.OK("resume", "--all")
	// Whether the loop has paused by now depends on which came first, the supervisor or the sessions.
	w.Await("the loop to pass", func() bool { return w.Run("loop", "resume").Code != 7 })
	if l := rig.JSON[view.Loop](w, "loop", "show"); l.Status != loop.Passed || len(tm.steps()) != 4 ||
		w.Read("tracked") != "one\nwork\n" {
		t.Errorf("the steps were %v: %+v", tm.steps(), l)
	}
}

func TestALoopIsRefusedWhileAResetHoldsAMemberThatItWouldPick(t *testing.T) {
	w := rig.OnTmux(t)
	newTeam(w, `*) ;;`, "a", "b")
	// For much of a reset its session is not running.
	w.OK("stop", "a")
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	self, err := proc.Self()
	w.Must(err)
	fence := registry.SessionFence(w.Session("a").Workspace, "a")
	w.Must(r.Update(t.Context(), func(tx *registry.Tx) error {
		return tx.Raise(t.Context(), fence, registry.Fence{Owner: self, Purpose: "held by a reset"})
	}))
	w.Run("loop", "--task", "x", "--all-reviewer", "--detach").Exits(1, "held by a reset")
	w.Run("loop", "--task", "x", "--detach").Exits(1, "held by a reset")
	w.OK("loop", "--task", "x", "--reviewer", "b", "--detach")
}

func TestJobsThatALoopHasDroppedEndAlthoughTheCommandWasKilled(t *testing.T) {
	t.Parallel()
	for name, steer := range map[string]func(*loop.Loop) error{
		"cancel": func(l *loop.Loop) error { return l.Cancel("cancelled on request") },
		"another reviewer": func(l *loop.Loop) error {
			return l.Resume(loop.Resumption{Reviewers: []session.Name{"b"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t)
			cases, held := `c:*) hold;;`, "c:implement:1"
			if name != "cancel" {
				cases, held = `c:*) touch new;; *) hold;;`, "a:review:1"
			}
			tm := newTeam(w, cases, "a", "b")
			id := loop.ID(strings.TrimSpace(w.OK("loop", "--task", tm.task, "--detach").Stdout))
			tm.awaitStep(held)

			// This is all that the command has done if it dies after its transaction.
			r, err := registry.Open(t.Context(), w.State)
			w.Must(err)
			defer r.Close()
			var dropped string
			w.Must(r.Update(t.Context(), func(tx *registry.Tx) error {
				l, err := tx.Loop(t.Context(), id)
				if err != nil {
					return err
				}
				dropped = string(l.Steps[len(l.Steps)-1].Job)
				return errors.Join(steer(&l), tx.SaveLoop(t.Context(), &l))
			}))
			w.Await("the dropped job to end", func() bool { return w.Job(dropped).Status == job.Cancelled })
		})
	}
}
