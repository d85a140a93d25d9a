package browser

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"
)

// trail is a tab's requests, for the reader of a failure: they tell a lost click from a slow or a wrong answer.
type trail struct {
	mu      sync.Mutex
	order   []network.RequestID
	courses map[network.RequestID]string
}

func (t *trail) hear(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		t.note(e.RequestID, e.Request.Method+" "+e.Request.URL)
	case *network.EventResponseReceived:
		t.note(e.RequestID, fmt.Sprint(e.Response.Status))
	case *network.EventLoadingFailed:
		t.note(e.RequestID, e.ErrorText)
	}
}

func (t *trail) note(id network.RequestID, what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.courses == nil {
		t.courses = map[network.RequestID]string{}
	}
	if t.courses[id] == "" {
		t.order = append(t.order, id)
	}
	t.courses[id] += fmt.Sprintf("  %s %.100s", time.Now().Format("04:05.000"), what)
}

// last returns the latest requests, each on a line with what became of it.
func (t *trail) last(n int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for _, id := range t.order[max(0, len(t.order)-n):] {
		lines = append(lines, t.courses[id])
	}
	return strings.Join(lines, "\n")
}

// describe logs where a tab stands. The requests come first, since they need no answer from the browser.
func (b *tab) describe() {
	b.site.T.Logf("the last requests:\n%s", b.trail.last(6))
	words, err := try[string](b, `["#toasts", "[aria-busy]", "body"].map(selector => selector + ": " +
		[...document.querySelectorAll(selector)].map(e => e.innerText).join(" | ").replace(/\s+/g, " ")).join("\n")`)
	if err != nil {
		words = "nothing: " + err.Error()
	}
	b.site.T.Logf("the page says:\n%.3000s", words)
}
