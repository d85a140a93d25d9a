package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"mam.local/mam/host/internal/rule/task"
)

func TestAMorning(t *testing.T) {
	s := newNight(t)
	b := s.open("")

	// Read.
	protected, failed, question := s.needOf(6), s.needOf(7), s.needOf(9)
	b.sees(protected, "Python 3.14", ".github/workflows/test.yml", "See the change")
	b.sees(failed, "Redis", "did not pass")
	b.sees("#group-merged #t2", "after", "t1", "changed tests", "+6")
	b.sees("#group-merged #t4", "deleted tests")
	b.sees("#group-merged #t5", "flaky gate")
	b.sees("#group-to-do #t8 .after .failed", "t7")
	b.look("board")
	b.click("#t10 a[href*=sessions]")
	b.sees("#screen pre", "from mam")
	b.look("screen")
	for _, path := range []string{"sessions", "timeline", "add", "tasks/t6", "tasks/t7", "tasks/t1", "tasks/t99"} {
		b.visit(path)
		b.look(strings.ReplaceAll(path, "/", "-"))
	}

	// Answer.
	b.visit("")
	b.click(protected + " [value=allow]")
	b.sees("#group-merged #t6", "Python 3.14")
	b.click(failed + " [value=cancel]")
	b.sees("#group-dropped", "Redis")
	b.write(question+" textarea", "Postmark, please.")
	b.press(kb.Enter, kb.ModifierCtrl)
	b.seesNo(question)
	s.Run("log", "--task", "t9").Exits(0, "Postmark, please.")
	b.click("#t9 [value=hold]")
	b.click("#confirm [value=yes]")
	b.sees("#group-to-do #t9", "held")

	// Comment, and rework.
	b.click("#t1 .title")
	b.awaitLive()
	b.commentOnLine("app/limits.py", 10, "Forget keys that have gone quiet.")
	b.look("comment")
	b.sendBack()
	s.Await("the rework", func() bool {
		return strings.Contains(s.sh("git show mam/next:app/limits.py"), "Keys expire")
	})
	if brief := s.brief("t1:implement:1"); !strings.Contains(brief, "Forget keys that have gone quiet.") {
		t.Errorf("the rework's brief lacks the comment:\n%s", brief)
	}
	s.awaitStatus(1, task.Merged)

	// Revert.
	b.visit("")
	b.click("#t1 a[href$=revert]")
	b.sees("#t2", "Retry-After")
	b.look("revert")
	b.visit("tasks/t4/revert")
	b.sees("main", "No merged task depends on it")
	b.click("button.danger")
	b.sees("#errand .good", "Reverted t4")
	b.sees("#group-dropped", "CSV export")

	// Land: some, and then all.
	b.click("#errand button")
	b.click("a[href$=land]")
	b.click("#every")
	b.click("#t2 input")
	b.sees("button.primary", "Land 1 task")
	b.look("land")
	b.click("button.primary")
	b.sees("#errand .good", "Landed 2 tasks on main")
	b.look("landed")
	if files := s.sh("ls app; grep -c PAGE app/orders.py || true"); !strings.HasSuffix(files, "retry.py\n0") {
		t.Errorf("after t1 and t2 have landed, the checkout has:\n%s", files)
	}
	b.click("a[href$=land]")
	b.click("button.primary")
	b.sees("#group-landed", "Paginate", "Python 3.14")
	b.seesNo("#errand .busy, a[href$=land]")
	s.sh("git diff --exit-code mam/next && test -e app/export_v1.py")
}
