package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
)

// click clicks the first such element, once it is at rest, in sight and uncovered.
func (b *tab) click(selector string) { b.site.T.Helper(); b.clickTimes(selector, 1) }

func (b *tab) clickTimes(selector string, times int) {
	b.site.T.Helper()
	b.site.Await("a hit on "+selector, func() bool {
		at := b.aim(selector)
		// News may move the page before the click arrives, and the page then gets none of it. If the element has been
		// disabled, not even the guard hears of it. So it is made again unless the guard has seen it hit.
		eval[bool](b, `(() => {
			const e = document.querySelector(%s), guard = new AbortController();
			window.aimed = {guard, missed: false, hit: false};
			for (const type of ["mousedown", "click"]) addEventListener(type, (event) => {
				aimed.missed ||= !e?.contains(event.target) || e.closest("[aria-busy]") != null;
				if (aimed.missed) event.preventDefault(), event.stopImmediatePropagation();
				else if (type == "click") guard.abort(), aimed.hit = event.detail == 1;
			}, {capture: true, signal: guard.signal});
			return true;
		})()`, selector)
		for i := range times {
			b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(i+1)))
		}
		hit, err := try[bool](b, "aimed.guard.abort(), aimed.hit")
		return hit || err != nil // a hit may have led to another page, which has no guard
	})
}

func (b *tab) aim(selector string) (at []float64) {
	b.site.T.Helper()
	b.site.Await("a click on "+selector, func() bool {
		at, _ = try[[]float64](b, `(async () => {
			const e = document.querySelector(%s), frame = () => new Promise(requestAnimationFrame);
			const middle = () => ((r) => [r.x + r.width / 2, r.y + r.height / 2])(e.getClientRects()[0]);
			e.scrollIntoView({block: "center"});
			await frame();
			const at = middle();
			await frame();
			const usable = !e.closest("[aria-busy], :disabled");
			const ready = document.readyState == "complete" && usable && ""+at == ""+middle();
			return ready && e.contains(document.elementFromPoint(...at)) ? at : [];
		})()`, selector)
		return len(at) == 2
	})
	return at
}

func TestAClickThatThePageNeverGotIsMadeAgain(t *testing.T) {
	b := newSite(t, "").open("")
	// A button that is disabled as the pointer comes down hears of no click, and neither does the window.
	eval[bool](b, `(() => {
		const button = Object.assign(document.createElement("button"), {id: "shy", textContent: "Shy"});
		window.clicks = 0;
		button.onclick = () => clicks++;
		button.addEventListener("pointerdown", () => (button.disabled = true), {once: true});
		button.onpointerup = () => setTimeout(() => (button.disabled = false));
		document.body.append(button);
		return true;
	})()`)
	b.click("#shy")
	if clicks := eval[int](b, "clicks"); clicks != 1 {
		t.Errorf("the button got %d clicks", clicks)
	}
}
