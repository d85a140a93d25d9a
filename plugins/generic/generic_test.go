package generic

import (
	"encoding/json"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestConformance(t *testing.T) {
	adaptertest.Run(t, "./mam-plugin-generic", "testdata/conformance")
}

func TestPatternsJudgeTheBottomOfTheScreen(t *testing.T) {
	full := entry{Idle: `^> ?(?:Type here|(.*))$`, Working: "esc to stop", Blocked: `Allow .*\?`}
	styled := entry{Idle: `^> ?(?:(?P<dim>.+)|(.*))\z`, APIError: `^Error: .*\n>.*\z`}
	for _, c := range []struct {
		agent  entry
		screen string
		want   sdk.State
		text   string
	}{
		{full, "", sdk.StateStarting, ""},
		{full, "> old prompt\n>\u00a0\x1b[2mType here", sdk.StateIdle, ""},
		{full, "> 안녕", sdk.StateIdle, "안녕"},
		{full, ">\nesc to stop", sdk.StateWorking, ""},
		{full, "  Allow rm -rf?  (y/n)\n>", sdk.StateBlocked, "Allow rm -rf?  (y/n)"},
		{full, "Allow rm?\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n>", sdk.StateIdle, ""},
		{full, "a menu", sdk.StateUnknown, ""},
		{entry{Idle: `^>\z`}, ">\nthinking", sdk.StateWorking, ""},
		{styled, "> \x1b[2mTry anything", sdk.StateIdle, ""},
		{styled, "> Try anything", sdk.StateIdle, "Try anything"},
		{styled, "Error: 429 slow down\n>", sdk.StateLimited, "Error: 429 slow down"},
		{styled, "Error: 429 slow down\nA later answer\n>", sdk.StateIdle, ""},
	} {
		described, _ := json.Marshal(c.agent)
		home := sdk.Home{Options: map[string]string{"agent": string(described)}}
		seen, err := New().Observe(t.Context(), home, []sdk.Pane{{Screen: c.screen}})
		if err != nil {
			t.Fatal(err)
		}
		if got := seen[0]; got.State != c.want || got.Box.Text+got.Detail != c.text {
			t.Errorf("%q: got %+v", c.screen, got)
		}
	}
}
