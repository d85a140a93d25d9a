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

// describe logs where a tab stands. The page comes last, since a long log is cut short.
func (b *tab) describe() {
	says := func(selector string) string {
		text, _ := try[string](b, "[...document.querySelectorAll(%s)].map(e => e.innerText).join(' | ')", selector)
		return strings.Join(strings.Fields(text), " ")
	}
	b.site.T.Logf("the last requests:\n%s\nthe toast: %s\nwhat is busy: %.200s\nthe page says:\n%.3000s",
		b.trail.last(6), says("#toasts"), says("[aria-busy]"), says("body"))
}
