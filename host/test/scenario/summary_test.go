package scenario

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestTheSummaryTellsOfTheWholeNightUntilItIsLanded(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) sed 's/4/5/' sum_test.go > new; mv new sum_test.go; rm 'tests/old one.py';;
		t1:review:1) echo 'wrong'; echo '[VERDICT: NOT PASS]';;
		t1:fix:2) echo '[REBUTTAL] it is right';;
		t1:reconsider:2) echo "[REMARK] see $PWD/sum_test.go"; echo '[VERDICT: PASS]';;
		t2:implement:1) echo 'check(6)' >> more_test.go; mv moved_test.go other_test.go; echo t2 >> t2;;
		t3:review:*) test -e $dir/morning && echo '[VERDICT: PASS]' || printf 'no good\n[VERDICT: NOT PASS]\n';;
		t5:implement:1) echo '# mine' > mam.yaml;;`)
	p.sh("mkdir tests; echo 'assert 1' > 'tests/old one.py'; echo 'check(4)' > sum_test.go; " +
		"echo 'check(7)' > more_test.go; echo 'check(8)' > moved_test.go; git add .; git commit -qm tests")
	p.Run("summary").Exits(0, "No tasks here yet", `mam task add "TITLE"`)
	for _, title := range []string{"Weaken", "Add tests", "Refused"} {
		p.add(title)
	}
	p.add("After refused", "--after", "t3")
	p.add("Protected")
	night := p.run("--parallel", "2", "--max-loop", "2")
	night.Exits(7, "2 merged, 1 paused, 1 failed, 1 waiting", "no good", "holds back t4",
		"! deleted tests: tests/old one.py", "! changed tests: sum_test.go", "! disputed verdict",
		"! 1 remark: see sum_test.go", "mam task retry t3", "mam task diff t1", "mam task land")
	at := func(words string) int { return strings.Index(night.Stdout, words) }
	if !slices.IsSorted([]int{0, at("Needs you"), at("allow"), at("Failed"), at("Merged"), at("Next")}) {
		t.Errorf("the sections are out of order:\n%s", night.Stdout)
	}
	first := rig.JSON[view.Summary](p.World, "summary")
	if t2 := first.Merged[1]; len(t2.Flags) != 1 || t2.Flags[0].Kind != view.SameMake || t2.Lines() != "+2 -0" ||
		t2.Agents() != "example/example" || t2.Tokens == 0 || t2.TookSec == 0 {
		t.Errorf("adding and moving tests is summed up as %+v", t2)
	}
	if first.Total.Tokens != first.Run.Tokens {
		t.Errorf("the tasks have used %d tokens, and the run %d", first.Total.Tokens, first.Run.Tokens)
	}

	// A second run neither hides the first, nor forgets what that has cost.
	p.let("morning")
	p.OK("task", "stop")
	p.Run("task", "wait").Exits(7)
	p.OK(strings.Fields(first.Needs[0].Answers[1])[1:]...)
	p.OK("task", "retry", "t3")
	p.OK("task", "rework", "t2", "Name it better")
	p.Run("summary").Exits(0, "sent back by you", "mam task run --agent example")
	p.run().Exits(0, "4 merged, 1 cancelled", "! disputed verdict", "reworked")
	second := rig.JSON[view.Summary](p.World, "summary")
	if was, is := first.Failed[0], second.Merged[2]; is.Attempts != 2 || is.Rounds != 3 ||
		is.Tokens <= was.Tokens || is.TookSec <= was.TookSec {
		t.Errorf("t3 had taken %+v, and with its retry %+v", was, is)
	}
	if t2 := second.Merged[1]; t2.Rounds != 2 || t2.Lines() != "+4 -0" || t2.Tokens <= first.Merged[1].Tokens {
		t.Errorf("with its rework, t2 is %+v", t2)
	}
	p.Run("task", "show", "t1", "t2").Exits(0, "Flag       changed tests: sum_test.go", "+1 -2 in 2 files",
		"Name it better", "2, with 2 rounds in all")
	p.OK("task", "revert", "t4")
	p.Run("summary", "--markdown").Exits(0, "| t1 | Weaken | +1 -2 | 2 | example/example |", "After refused (reverted)")
	p.Run("summary", "--since", second.Run.StartedAt.Format(time.RFC3339Nano)).Exits(0, ": 2 merged, 1 reverted.")

	p.OK("task", "land")
	p.Run("summary").Exits(0, "Nothing is left to land on main")
}
