package codex

import (
	"os"
	"strings"
	"testing"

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
		{"no-colour no-colour-44 no-colour-herdr vim subagent-main", sdk.StateIdle, "", ""},
		{"stars overprinted no-colour-overprinted", sdk.StateIdle, "", ""},
		{"no-colour-draft", sdk.StateIdle, "line one\n\n1. three", ""},
		{"no-colour-shell", sdk.StateIdle, "!l", ""},
		{"no-colour-slash", sdk.StateIdle, "/mo", ""},
		{"no-colour-working no-animation", sdk.StateWorking, "", ""},
		{"no-colour-approval", sdk.StateBlocked, "", "$ touch x"},
		{"no-colour-model", sdk.StateBlocked, "", "Select Model"},
		{"no-colour-warnings resume search find", sdk.StateBlocked, "", "press Esc"},
		{"popup popup-44", sdk.StateBlocked, "", "Enable memories?"},
		{"no-colour-popup popup-short popup-dark", sdk.StateBlocked, "", "Delete this session?"},
		{"command-center", sdk.StateBlocked, "", "Command Center"},
		{"side-chat", sdk.StateBlocked, "", "Ctrl+/"},
		{"transcript", sdk.StateBlocked, "", "press q"},
		{"subagent-working subagent-idle", sdk.StateBlocked, "", "Alt+Right"},
	} {
		for _, name := range strings.Fields(c.views) {
			rows := screen.Parse(recordedView(t, name))
			seen := readScreen(rows, "", false)
			if seen.State != c.state || seen.Box.Text != c.draft || !strings.Contains(seen.Detail, c.detail) ||
				seen.Box.Readable == (c.state == sdk.StateBlocked) {
				t.Errorf("%s: got %+v", name, seen)
			}
			// A pane may be caught half drawn, at any row.
			for cut := range len(rows) {
				for _, rows := range []screen.Screen{rows[:cut], rows[cut:]} {
					if seen := readScreen(rows, "", false); seen.State == "" {
						t.Errorf("%s, cut at row %d: no state", name, cut)
					}
				}
			}
		}
	}
}

func TestADraftThatOpensWithABlankRowIsSeenAboveAScrap(t *testing.T) {
	for _, draft := range []string{"\n\n  my words", "\n      my words"} {
		view := strings.Replace(recordedView(t, "overprinted"), "\x1b[2mAsk Codex to do anything", draft, 1)
		if seen := readScreen(screen.Parse(view), "", false); !strings.Contains(seen.Box.Text, "my words") {
			t.Errorf("%q: got %+v", draft, seen)
		}
	}
}

func TestAStraySpaceIsNoDraft(t *testing.T) {
	view := strings.Replace(recordedView(t, "no-colour"), "Ask Codex to do anything", " ", 1)
	if seen := readScreen(screen.Parse(view), "", false); !seen.Box.Readable || strings.TrimSpace(seen.Box.Text) != "" {
		t.Errorf("got %+v", seen)
	}
}
