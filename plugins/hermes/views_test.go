package hermes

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
		{"skin", sdk.StateIdle, "", ""},
		{"skin-working no-colour-working", sdk.StateWorking, "", ""},
		{"picker", sdk.StateBlocked, "", "Model Picker"},
	} {
		for _, name := range strings.Fields(c.views) {
			rows := screen.Parse(recordedView(t, name))
			seen := readScreen(rows)
			if seen.State != c.state || seen.Box.Text != c.draft || !strings.Contains(seen.Detail, c.detail) ||
				seen.Box.Readable == (c.state == sdk.StateBlocked) {
				t.Errorf("%s: got %+v", name, seen)
			}
			// A pane may be caught half drawn, at any row.
			for cut := range len(rows) {
				for _, rows := range []screen.Screen{rows[:cut], rows[cut:]} {
					if seen := readScreen(rows); seen.State == "" {
						t.Errorf("%s, cut at row %d: no state", name, cut)
					}
				}
			}
		}
	}
}
