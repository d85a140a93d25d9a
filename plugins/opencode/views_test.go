package opencode

import (
	"os"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

func recordedView(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/views/" + name + ".ansi")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAScreenIsReadWhateverItsColoursSizeOrView(t *testing.T) {
	for _, c := range []struct {
		views         string
		state         sdk.State
		draft, detail string
	}{
		{"clear-theme clear-theme-sidebar", sdk.StateIdle, "", ""},
		{"clear-theme-draft", sdk.StateIdle, "my own words", ""},
		{"diff", sdk.StateBlocked, "", "press Esc"},
		{"help", sdk.StateBlocked, "", "Help"},
		{"subagent", sdk.StateBlocked, "", "press Up"},
		{"edit edit-scrolled", sdk.StateBlocked, "", "Edit a.long"},
	} {
		for _, name := range strings.Fields(c.views) {
			rows := screen.Parse(recordedView(t, name))
			seen := readScreen(rows, time.Now())
			if seen.State != c.state || seen.Box.Text != c.draft || !strings.Contains(seen.Detail, c.detail) ||
				seen.Box.Readable == (c.state == sdk.StateBlocked) {
				t.Errorf("%s: got %+v", name, seen)
			}
			// A pane may be caught half drawn, at any row.
			for cut := range len(rows) {
				for _, rows := range []screen.Screen{rows[:cut], rows[cut:]} {
					if seen := readScreen(rows, time.Now()); seen.State == "" {
						t.Errorf("%s, cut at row %d: no state", name, cut)
					}
				}
			}
		}
	}
}

func TestTheWordsAroundAClearBoxDoNotChangeItsReading(t *testing.T) {
	for _, c := range []struct{ view, old, words, draft string }{
		{"clear-theme-sidebar", "MCP", "[ ] Make enter submit the form", ""},
		{"clear-theme-sidebar", "example/proj", "exame\u0301le/proj", ""},
		{"clear-theme-draft", "my own words", "나의 말들 ok", "나의 말들 ok"},
	} {
		view := strings.ReplaceAll(recordedView(t, c.view), c.old, c.words)
		if seen := readScreen(screen.Parse(view), time.Now()); seen.State != sdk.StateIdle || seen.Box.Text != c.draft {
			t.Errorf("with %q: got %+v", c.words, seen)
		}
	}
}

func TestADialogAsksTheSameWhereverItIsScrolledTo(t *testing.T) {
	top := readScreen(screen.Parse(recordedView(t, "edit")), time.Now())
	lower := readScreen(screen.Parse(recordedView(t, "edit-scrolled")), time.Now())
	if top.Detail != lower.Detail {
		t.Errorf("%q, and then %q", top.Detail, lower.Detail)
	}
}
