package claude

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func TestDenialsByModeRuleAndHookAreReadAndAFailedCommandIsNone(t *testing.T) {
	f := recorded(t, "tmux-80", "idle")
	f.pane.Pointers = []string{"Job 0a1b2c3d from mam"}
	f.write(f.transcript(), string(must(os.ReadFile("testdata/denials.jsonl"))))
	subagent := strings.TrimSuffix(f.transcript(), transcriptSuffix) + "/subagents/agent-1.jsonl"
	f.write(subagent, string(must(os.ReadFile("testdata/denials-subagent.jsonl"))))
	var got []string
	for _, d := range f.look().Denials {
		if d.ID == "" || d.At.IsZero() || d.Reason == "" || strings.Contains(d.Reason, "IMPORTANT") {
			t.Errorf("got %+v", d)
		}
		got = append(got, d.What)
	}
	want := []string{"Write .npmrc", "Bash curl --version", "Read secret", "Bash echo hookme", "Write .vscode/a.json"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABusyAgentIsAtWorkInAnyViewAndOnlyItsSubagentsNeedCtrlC(t *testing.T) {
	halts := map[string]sdk.Key{"subagent-waited-for": sdk.KeyCtrlC, "vim-working": "", "transcript-80": ""}
	for view, want := range halts {
		f := recorded(t, "tmux-80", "working")
		f.pane.Screen = recordedView(t, view)
		if seen := f.look(); seen.State != sdk.StateWorking || seen.Halt.Key != want {
			t.Errorf("%s: got %+v", view, seen)
		}
	}
}
