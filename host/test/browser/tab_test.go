package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"mam.local/mam/host/test/rig"
)

// tab is a page in Chromium, used as a person would: with real clicks and keys. Elements are named by CSS selectors.
type tab struct {
	site   *site
	ctx    context.Context
	faults faults
	trail  trail
}

// The widths of a desk's screen and of a phone's.
const wide, narrow = 1280, 390

// patience bounds one step of the browser, which needs far more of a busy processor than a command does.
const patience = 4 * rig.Patience

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.site.T.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.site.Must(chromedp.Do(ctx, steps...))
}

// try evaluates a JavaScript expression, in which each %s is a string.
func try[T any](b *tab, expression string, words ...string) (T, error) {
	for _, word := range words {
		quoted, _ := json.Marshal(word)
		expression = strings.Replace(expression, "%s", string(quoted), 1)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// eval is try for what must not fail.
func eval[T any](b *tab, expression string, words ...string) T {
	b.site.T.Helper()
	value, err := try[T](b, expression, words...)
	b.site.Must(err)
	return value
}

// await waits until an expression is true. It may fail meanwhile, as it does between two pages.
func (b *tab) await(expression string, words ...string) {
	b.site.T.Helper()
	b.site.Await(fmt.Sprintf("%s with %q", expression, words), func() bool {
		holds, _ := try[bool](b, "Boolean("+expression+")", words...)
		return holds
	})
}

// visit goes to a path from the board's, and waits until the page is live.
func (b *tab) visit(path string) {
	b.site.T.Helper()
	b.do(chromedp.Navigate(b.site.url + path))
	b.awaitLive()
}

func (b *tab) reload() {
	b.site.T.Helper()
	b.do(chromedp.Reload())
	b.awaitLive()
}

func (b *tab) awaitLive() {
	b.site.T.Helper()
	b.await("document.querySelector('#link').textContent == 'Live'")
}

// sees waits until some element that is shown holds each of the words.
func (b *tab) sees(selector string, words ...string) {
	b.site.T.Helper()
	b.await("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && "+
		"%s.split('\\0').every(word => e.textContent.replace(/\\s+/g, ' ').includes(word)))",
		selector, strings.Join(words, "\x00"))
}

// seesNo waits until no such element is shown.
func (b *tab) seesNo(selector string) {
	b.site.T.Helper()
	b.await("![...document.querySelectorAll(%s)].some(e => e.checkVisibility())", selector)
}

// write clicks a field, and adds some text in one go.
func (b *tab) write(selector, text string) {
	b.site.T.Helper()
	b.click(selector)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	b.site.Must(err)
}

// press presses keys one by one: letters, or those of package kb.
func (b *tab) press(keys string, modifiers ...kb.Modifier) {
	b.site.T.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		// A letter that is sent as an event of its own is typed even if the page has taken its key.
		if len(events) == 3 && len(modifiers) == 0 {
			down.Text, down.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			b.site.Must(err)
		}
	}
}

// holds waits until a field has a value.
func (b *tab) holds(selector, value string) {
	b.site.T.Helper()
	b.await("document.querySelector(%s).value === %s", selector, value)
}

// focuses waits until the focus is on such an element.
func (b *tab) focuses(selector string) {
	b.site.T.Helper()
	b.await("document.activeElement.matches(%s)", selector)
}

func (b *tab) resize(width int64) { b.site.T.Helper(); b.do(chromedp.EmulateViewport(width, 844)) }

// look fails the test if the page scrolls sideways at either width. With -shots it saves the page under a name.
func (b *tab) look(name string) {
	b.site.T.Helper()
	for _, width := range []int64{narrow, wide} {
		b.resize(width)
		b.await("innerWidth == " + fmt.Sprint(width))
		if got := eval[int64](b, "document.documentElement.scrollWidth"); got > width {
			b.site.T.Errorf("at %d px, the page %s is %d px wide", width, name, got)
		}
		if *shots != "" {
			b.save(fmt.Sprintf("%s-%d", name, width), width)
		}
	}
}

func (b *tab) save(name string, width int64) {
	for range 2 { // rows that were out of sight have their true height only then
		b.do(chromedp.EmulateViewport(width, min(6000, eval[int64](b, "document.documentElement.scrollHeight"))))
		eval[bool](b, "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
	}
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		b.site.Must(err)
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.site.Must(err)
		b.site.Must(os.WriteFile(filepath.Join(b.site.Mkdir(*shots), name+"-"+scheme+".png"), picture, 0o644))
	}
	b.resize(width)
}
