package scenario

import (
	"slices"
	"strings"
	"testing"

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
	asUser := []string{"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"}
	return tm.Spawn(append(asUser, args...)...).Result().Exits(0).Stdout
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
		const usersOwn = "git rev-parse HEAD; git diff --cached; git branch"
		before := gitScript(w, usersOwn)

		r := w.Run("loop", "--task", tm.task, "--all-reviewer", "--validate", "test -f ok", "--job-timeout", "10m",
			"--json")
		l := rig.Decode[view.Loop](r.Exits(0, "a would stop to ask permission", "mam loop land"))
		expectOutput(w, usersOwn, before)
		if l.Round != 2 || len(l.Steps) != 6 {
			t.Fatalf("%+v", l)
		}
		first, last := string(l.Steps[0].JobID), string(l.Steps[5].JobID)
		report := w.Read(".agents/reports/b/report-" + last + ".md")
		if !strings.Contains(report, "PASS") || w.Job(last).TimeoutSec != 600 {
			t.Errorf("the last step is %+v", l.Steps[5])
		}
		w.Run("job", "list", "--tree").Exits(0, string(l.LoopID)+"\n├─"+first)
		w.Run("loop", "diff").Exits(0, "+final")

		w.Write("새파일", "changed since")
		w.OK("loop", "land", string(l.LoopID), "--branch", "done")
		w.Run("loop", "land", "--branch", "bad name").Exits(1)
		expectOutput(w, "git rev-parse done^{tree}", l.Tree)
		expectOutput(w, "git ls-tree -z --name-only done", "ok\x00tracked\x00새파일\x00")
		expectOutput(w, "find .mam -path '.mam/review/*'; git worktree list | grep -c .", "1")
	})
}

func TestALoopIsCheckedDetachedFoundByTheEndOfItsIDAndCancelled(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("loop", "--task", "x").Exits(1, "git")
	tm := newTeam(w, `c:*) hold;;`, "a")
	w.Run("loop", "--task", "x", "--reviewer", "c").Exits(1, "its own work")
	w.Run("loop", "--task", "x", "--target-agent", "nobody").Exits(1, "not found")
	w.Run("loop", "--task", "x", "--base", "nowhere").Exits(1, "nowhere")
	w.Run("job", "list", "--json").Exits(0, "[]")

	id := strings.TrimSpace(w.OK("loop", "--task", tm.task, "--detach").Stdout)
	tm.awaitStep("c:implement:1")
	w.Run("job", "list").Exits(0, "implement 1: the task")
	w.Run("loop", "show", strings.ToUpper(id[len(id)-6:])).Exits(0, id)
	w.Run("loop", "show", "zzzzzz").Exits(1, "mam loop list")
	w.Run("loop", "land", "--branch", "b").Exits(1, "only work that has passed")
	w.Run("loop", "wait", "--for", "10ms").Exits(7)
	w.OK("loop", "cancel", id)
	w.Run("loop", "wait", id).Exits(6, "cancelled")
	w.Do("c", "free again").Exits(0)
}

func TestAPersonIsToldWhyALoopHasStoppedAndSteersItOn(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("notify_command: cat >> " + w.Dir + "/told\n")
	tm := newTeam(w, `
		c:*) test -f `+w.Dir+`/go || exit 1; echo gen > .git/info/exclude; touch gen new;;
		a:*) echo 'It looks fine.';;
		b:review:1) echo meddled >> tracked; echo '[VERDICT: PASS]';;
		b:review:2) echo '[VERDICT: PASS]';;`, "a", "b")
	noReviewerHelps := func(r rig.Result) {
		if strings.Contains(r.Stderr, "--reviewer") {
			t.Errorf("another reviewer is offered: %s", r)
		}
	}
	noReviewerHelps(w.Run("loop", "--task", tm.task, "--max-loop", "1").Exits(7, "changed nothing", "mam loop resume"))
	w.Await("the notice", func() bool { return strings.Contains(w.Read(w.Dir+"/told"), " is paused") })
	w.Write(w.Dir+"/go", "")
	noReviewerHelps(w.Run("loop", "resume").Exits(7, "hide gen", "--as-is"))
	w.Run("job", "prune", "--all", "--dry-run").Exits(0, "0 jobs")
	w.Run("loop", "resume", "--as-is").Exits(7, "gave no verdict", "--reviewer")
	w.Run("loop", "resume", "--reviewer", "b").Exits(6, "changed after it was frozen")
	w.Run("loop", "resume", "--max-loop", "2").Exits(0, "passed, in round 2 of 2")
	w.Run("loop", "resume", "--as-is").Exits(1, "cannot be resumed")
}
