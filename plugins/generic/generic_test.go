package generic

import (
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/sandbox"
	"mam.local/mam/sdk/screen"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestConformance(t *testing.T) {
	adaptertest.Run(t, "./mam-plugin-generic", "testdata/conformance")
}

func TestPatternsJudgeTheBottomOfTheScreen(t *testing.T) {
	full := agent{Idle: `^> ?(?:Type here|(.*))$`, Working: "esc to stop", Blocked: `Allow .*\?`}
	for _, c := range []struct {
		agent  agent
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
		{agent{Idle: `^>\z`}, ">\nthinking", sdk.StateWorking, ""},
	} {
		p, err := c.agent.patterns()
		if err != nil {
			t.Fatal(err)
		}
		if got := p.judge(screen.Parse(c.screen)); got.State != c.want || got.Box.Text+got.Detail != c.text {
			t.Errorf("%q: got %+v", c.screen, got)
		}
	}
}
