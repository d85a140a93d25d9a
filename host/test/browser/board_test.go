package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"mam.local/mam/host/internal/rule/task"
)

func TestTheBoardIsUsedByKeyboardAlone(t *testing.T) {
	s := newSite(t, "")
	b := s.open("sessions")
	b.sees(".empty", "No sessions")
	b.look("empty-sessions")
	b.press("b")
	b.sees(".empty", "No tasks yet")
	b.awaitLive()
	b.look("empty-board")
	b.press(kb.Tab)
	b.focuses(".skip")
	b.press(kb.Enter)
	b.focuses("main")
	b.press("?")
	b.sees("#keys", "New task")
	b.look("keys")
	b.press(kb.Escape)

	for _, title := range []string{"Take tabs", "Join lines"} {
		b.press("n")
		b.focuses("[name=title]")
		b.awaitLive()
		b.press(title + kb.Enter)
		b.sees("#toasts", "is added", "start one with mam task run")
		b.awaitLive()
	}
	b.press("jjk")
	b.focuses("#t1 .title")
	b.press("/join")
	b.seesNo("#t1")
	b.press(kb.Enter + kb.Tab + kb.Tab + kb.Enter)
	b.sees("#confirm", "Cancel t2?")
	b.look("confirm")
	b.press(kb.Escape)
	b.focuses("#t2 [value=cancel]")
	b.press(kb.Enter)
	b.sees("#confirm", "Cancel t2?")
	b.press(kb.Tab + kb.Enter)
	b.sees("#group-dropped #t2", "cancelled")
	b.focuses("#t2 .title")
	b.press(kb.Tab + kb.Enter)
	b.sees("#toasts", "t2 is to begin again", "mam task run")
	s.awaitStatus(2, task.Ready)
}

func TestWhatAgentsWriteStaysText(t *testing.T) {
	const hostile = `"'></pre></textarea></title><img src=//elsewhere.test/x onerror=alert(1)><script>alert(2)</script>`
	long := strings.Repeat("W", 200)
	s := newSite(t, `t1:review:1) echo "- **[REMARK]** $(cat $dir/hostile)"; echo '[VERDICT: PASS]';;`)
	s.Write("../hostile", hostile)
	s.add(hostile+long, "")
	s.add(hostile, "@fail `"+hostile+"`"+long, "--after", "t1")
	s.run().Exits(6)
	asker := s.Create()
	job := s.Submit(asker, "@ask <img src=x onerror=alert(3)>\n@question \u202e"+hostile+long)
	b := s.open("")
	b.sees("#t1 .title", hostile)
	b.sees(s.needOf(2), hostile+long[:100])
	b.await("document.querySelector('#t1 .remarks').title.includes(%s)", hostile)
	planted := func(name string) {
		t.Helper()
		if eval[bool](b, "document.body.querySelector('img, script, [onerror]') != null") {
			t.Errorf("an agent's markup is part of the page %s", name)
		}
		b.look("hostile-" + name)
	}

	b.visit("sessions/" + asker)
	b.sees("#screen pre", "<img src=x onerror=alert(3)>")
	b.sees(".need pre", "<img src=x onerror=alert(3)>")
	planted("screen")
	b.click(".need [value=allow]")
	s.AwaitEvent(job, "question")
	b.sees(".need pre", hostile)
	b.await("!document.body.textContent.includes('\u202e')")
	for _, path := range []string{"", "sessions", "land", "tasks/t1/revert", "sessions/%3Cimg%20src=x%3E"} {
		b.visit(path)
		planted(strings.ReplaceAll(path[:min(len(path), 9)], "/", "-"))
	}
}

func TestALandingOutlivesItsPageRunsOnceAndGoesByTodaysSettings(t *testing.T) {
	s := newSite(t, "")
	s.Configure("validate: 'true'")
	s.Write("../plan.md", "- [ ] One\n  @sh sh \"$PLAY\"\n")
	s.OK("task", "run", "../plan.md", "--agent", "example", "--permissions", "auto")
	gate := "echo ran >> " + s.Dir + "/gates; until test -f " + s.Dir + "/green; do sleep 0.1; done"
	s.Write("mam.yaml", "validate: "+gate)
	s.sh("git add mam.yaml && git commit -qm 'Move on'")

	b := s.open("land")
	b.click("button.primary")
	b.sees("#errand .bad", "mam allow")
	b.look("refused")
	s.OK("allow", "--yes")
	b.visit("land")
	b.clickTimes("button.primary", 2)
	b.sees("#errand .busy", "Landing 1 task", "main has moved")
	b.look("landing")
	b.visit("land")
	b.click("button.primary")
	b.sees("#toasts .bad", "still under way")
	b.visit("sessions")
	s.let("green")
	b.sees("#errand .good", "Landed 1 task on main")
	if gates := s.Read("../gates"); gates != "ran\n" || s.Read("t1") != "done\n" {
		t.Errorf("the gate wrote %q, and t1 holds %q", gates, s.Read("t1"))
	}
	b.sees("#errand", "Also tick t1 in", "plan.md?")
	b.look("tick")
	b.click("#errand [formaction]")
	b.sees("#errand .good", "Ticked t1")
	if plan := s.Read("../plan.md"); !strings.HasPrefix(plan, "- [x] One\n") {
		t.Errorf("the plan is now %q", plan)
	}
}
