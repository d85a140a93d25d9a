package browser

import (
	"fmt"
	"testing"
)

func TestWhatIsWrittenOutlastsNewsARefreshAndARestart(t *testing.T) {
	const half = "Half a thought, 작업\nand a second line"
	s := newSite(t, "")
	s.stopServing()
	s.DetectRaces()
	s.serve()
	asker := s.Create()
	job := s.Submit(asker, "@question Which one?")
	s.Write("../plan.md", func() (plan string) {
		for i := range 40 {
			plan += fmt.Sprintf("- [ ] Chore %d\n", i+1)
		}
		return plan
	}())
	s.OK("task", "import", "../plan.md")
	s.OK("task", "cancel", "t40")
	b := s.open("")

	b.click("#group-dropped summary")
	b.write(".need textarea", half)
	eval[bool](b, "scrollTo(0, 120), document.querySelector('.need textarea').setSelectionRange(4, 4), true")
	s.OK("task", "cancel", "t1")
	s.Submit("human", "Sign the release")
	b.sees("#group-dropped #t1", "Chore 1")
	b.sees("#tabs .count", "2")
	b.focuses(".need textarea")
	b.holds(".need textarea", half)
	b.await("scrollY == 120 && document.activeElement.selectionStart == 4")

	b.reload()
	b.holds(".need textarea", half)
	form := b.another("add")
	form.write("[name=title]", "Not yet sent")
	form.click("[name=hold]")

	s.stopServing()
	b.sees("#offline", "Disconnected")
	b.look("disconnected")
	form.click("button.primary")
	form.sees("#toasts .bad", "did not answer")
	s.OK("task", "hold", "t2")
	s.serve()
	b.seesNo("#offline")
	b.sees("#t2", "held")

	form.reload()
	form.click("button.primary")
	form.sees("#t41", "Not yet sent", "held")
	form.visit("add")
	form.holds("[name=title]", "")
	b.click(".need .primary")
	s.AwaitEvent(job, "Half a thought")

	// A browser opens six connections to a site, and no more.
	for range 6 {
		form = b.another("sessions")
	}
	form.visit("")
	s.OK("task", "release", "t2")
	form.sees("#t2", "ready")
	b.sees("#t2", "ready")
	s.stopServing()
}
