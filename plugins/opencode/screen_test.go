package opencode

import (
	"os"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".ansi")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRecordedScreensAreRead(t *testing.T) {
	const draft = "my own words, which are long enough to wrap in a narrow pane"
	now := time.Now()
	for _, c := range []struct {
		screens      string
		state        sdk.State
		text, detail string
	}{
		{"home-44 home-80 quoted-44 quoted-140 login-80", sdk.StateIdle, "", ""},
		{"draft-44 draft-140", sdk.StateIdle, draft, ""},
		{"shell-80", sdk.StateIdle, "!", ""},
		{"working-44 working-120 again-44", sdk.StateWorking, "", ""},
		{"palette-44 palette-80", sdk.StateBlocked, "", "Commands"},
		{"permission-44 permission-120", sdk.StateBlocked, "", "Permission required # Shell command $ touch made"},
		{"limited-44 limited-80", sdk.StateLimited, "", "Rate limit reached"},
	} {
		for _, name := range strings.Fields(c.screens) {
			seen := readScreen(screen.Parse(recorded(t, "tmux-"+name)), now)
			text := strings.ReplaceAll(seen.Box.Text, "\n", " ")
			if seen.State != c.state || text != c.text || seen.Detail != c.detail ||
				seen.Box.Readable == (c.state == sdk.StateBlocked) {
				t.Errorf("%s: got %+v", name, seen)
			}
			if name == "limited-80" && seen.Until.Sub(now) != 2*time.Hour {
				t.Errorf("the limit lifts in %s", seen.Until.Sub(now))
			}
		}
	}
}
