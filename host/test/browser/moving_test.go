package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestTheSecondClickOfTwoDoesNotAnswerTheNextDialog(t *testing.T) {
	s := newSite(t, "")
	for _, name := range []string{"one", "two"} {
		s.OK("create", name, "--agent", "example")
		s.Submit(name, "@ask May "+name+" go on?")
	}
	b := s.open("")
	b.sees("#needs-heading", "2")
	at := b.aim(".need [value=allow]")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.sees("#needs-heading", "1")
	b.await("document.elementFromPoint(+%s, +%s).value == 'allow'", fmt.Sprint(at[0]), fmt.Sprint(at[1]))
	eval[bool](b, "addEventListener('submit', () => (window.submitted = true)), true")
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	if eval[bool](b, "'submitted' in window") || len(rig.JSON[[]view.Need](s.World, "answer")) != 1 {
		t.Error("the second click has answered too")
	}
}

func TestAnAnswerThatIsBeingWrittenOutlastsItsQuestionAndIsSharedByTabs(t *testing.T) {
	s := newSite(t, "")
	job := s.Submit(s.Create(), "@question Which colour?")
	b := s.open("")
	other := b.another("")
	other.write(".need textarea", "Dark")
	b.holds(".need textarea", "Dark")
	s.OK("job", "cancel", job)
	other.sees("#toasts", "no longer waits")
	other.press(" blue")
	other.holds(".need textarea", "Dark blue")
	other.click("h1")
	other.seesNo(".need")
}

func TestATaskThatMergesWhileThePersonChoosesIsNotLanded(t *testing.T) {
	s := newSite(t, "t2:implement:1) hold t2; touch t2;;")
	s.add("Seen", "")
	s.add("Unseen", "", "--after", "t1")
	s.run("--detach").Exits(0)
	s.awaitStatus(1, task.Merged)
	b := s.open("land")
	s.let("t2")
	s.OK("task", "wait")
	s.Submit("human", "News that the page shows")
	b.sees("#tabs .count", "1")
	b.click("button.primary")
	b.sees("#errand .good", "Landed 1 task")
	if files := s.sh("ls"); files != "t1" {
		t.Errorf("the checkout has %q", files)
	}
}
