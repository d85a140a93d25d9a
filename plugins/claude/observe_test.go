package claude

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

const pointer = "Job 0a1b2c3d from mam: read the file .mam/jobs/0a1b2c3d/brief.md and do what it says"

func TestRecordedMomentsAreJudgedAtEveryWidth(t *testing.T) {
	moments := map[string]struct {
		state       sdk.State
		box, detail string
	}{
		"trust":         {state: sdk.StateBlocked, detail: "Trust this folder? /home/dev/src/repo"},
		"idle":          {state: sdk.StateIdle},
		"draft":         {state: sdk.StateIdle, box: pointer},
		"working":       {state: sdk.StateWorking},
		"working-draft": {state: sdk.StateWorking, box: "my draft"},
		"queued":        {state: sdk.StateWorking},
		"answered":      {state: sdk.StateIdle},
		"permission":    {state: sdk.StateBlocked, detail: "touch other.txt Do you want to proceed?"},
		"interrupted":   {state: sdk.StateIdle},
		"quoted":        {state: sdk.StateIdle},
		"overloaded":    {state: sdk.StateAPIError, detail: "529 Overloaded"},
		"login":         {state: sdk.StateNeedsLogin, detail: "Please run /login"},
		"limit":         {state: sdk.StateLimited, detail: "5-hour limit"},
		"cleared":       {state: sdk.StateIdle},
		"menu":          {state: sdk.StateBlocked, detail: "Select model"},
		"shell-mode":    {state: sdk.StateIdle, box: "!l"},
	}
	for _, terminal := range []string{"tmux-44", "tmux-80", "tmux-120", "herdr-94"} {
		for moment, want := range moments {
			t.Run(terminal+"/"+moment, func(t *testing.T) {
				f := recorded(t, terminal, moment)
				check := func(how string, seen sdk.Observation) {
					if seen.State != want.state || !strings.Contains(seen.Detail, want.detail) ||
						seen.Box.Readable == (want.state == sdk.StateBlocked) ||
						strings.ReplaceAll(seen.Box.Text, "\n", " ") != want.box {
						t.Errorf("%s: got %+v, want %+v", how, seen, want)
					}
				}
				seen := f.look()
				check("with its record", seen)
				if seen.TurnEnded == (want.state == sdk.StateBlocked || want.state == sdk.StateWorking) {
					t.Errorf("TurnEnded is %t", seen.TurnEnded)
				}
				os.Remove(f.record())
				f.now = f.now.Add(startUp)
				check("without", f.look())
			})
		}
	}
}

func TestAnIdleScreenNeedsTheRecordToAgree(t *testing.T) {
	for status, want := range map[string]sdk.State{
		`"busy"`: sdk.StateWorking, `"waiting"`: sdk.StateBlocked, `"shell"`: sdk.StateIdle,
	} {
		f := recorded(t, "tmux-80", "idle")
		f.edit(`"idle"`, status)
		if seen := f.look(); seen.State != want || seen.AgentVersion != "2.1.358" {
			t.Errorf("%s: %+v", status, seen)
		}
	}
	f := recorded(t, "tmux-80", "idle")
	os.Remove(f.record())
	if seen := f.look(); seen.State != sdk.StateStarting {
		t.Errorf("before the record: %+v", seen)
	}
}

func TestATurnEndsOnceTheTranscriptHasHadTimeToSayHow(t *testing.T) {
	f := recorded(t, "tmux-80", "answered")
	f.write(f.transcript(), `{"type":"user","message":{"role":"user","content":"go"},"timestamp":"`+
		f.now.Format(time.RFC3339Nano)+`"}`+"\n"+`{"role":"assistant`)
	if seen := f.look(); seen.State != sdk.StateWorking || seen.TurnEnded {
		t.Errorf("at once: %+v", seen)
	}
	f.now = f.now.Add(flush)
	if seen := f.look(); seen.State != sdk.StateIdle || !seen.TurnEnded {
		t.Errorf("later, as after an early interrupt: %+v", seen)
	}
}

func TestAFailureLastsUntilTheConversationMovesOnOrTheUserLogsIn(t *testing.T) {
	says := func(line string) func(*fixture) { return func(f *fixture) { f.write(f.transcript(), line+"\n") } }
	for name, c := range map[string]struct {
		moment string
		then   func(*fixture)
		want   sdk.State
	}{
		"a reply": {
			"limit", says(`{"type":"assistant","message":{"role":"assistant","stop_reason":"end_turn"}}`),
			sdk.StateIdle,
		},
		"a sub-agent": {
			"limit", says(`{"type":"assistant","isSidechain":true,"message":{"role":"assistant"}}`), sdk.StateLimited,
		},
		"a command": {
			"limit", says(`{"type":"user","message":{"role":"user","content":"<command-name>/usage</command-name>"}}`),
			sdk.StateLimited,
		},
		"a command's caveat": {
			"limit", says(`{"type":"user","isMeta":true,"message":{"role":"user","content":"<local-command-caveat>"}}`),
			sdk.StateLimited,
		},
		"throttling": {
			"limit",
			says(`{"type":"assistant","isApiErrorMessage":true,"error":"rate_limit",` +
				`"timestamp":"2100-01-01T00:00:00Z","message":{"role":"assistant"}}`),
			sdk.StateAPIError,
		},
		"a login": {
			"login",
			says(`{"type":"system","content":"<local-command-stdout>Login successful</local-command-stdout>"}`),
			sdk.StateIdle,
		},
		"a login elsewhere": {"login", func(f *fixture) {
			f.write(f.path(".credentials.json"), "")
			must(0, os.Chtimes(f.path(".credentials.json"), f.now, f.now))
		}, sdk.StateIdle},
		"a restart": {"login", func(f *fixture) {
			f.edit(`"startedAt":1`, `"startedAt":2`)
		}, sdk.StateIdle},
		"resumed from another folder": {"limit", func(f *fixture) { f.pane.Folder = "/elsewhere" }, sdk.StateLimited},
	} {
		f := recorded(t, "tmux-80", c.moment)
		c.then(f)
		if seen := f.look(); seen.State != c.want {
			t.Errorf("after %s: got %+v, want %s", name, seen, c.want)
		}
	}
	if seen := recorded(t, "tmux-80", "limit").look(); seen.Until.Sub(seen.Since).Round(time.Minute) != 2*time.Hour {
		t.Errorf("a limit of two hours: %+v", seen)
	}
}

func TestOnlyShellCommandsAreBackgroundWork(t *testing.T) {
	f := recorded(t, "tmux-80", "idle")
	f.pane.Processes[0].Parent = 1
	f.pane.Processes = []sdk.Process{
		{PID: 1, Argv: []string{"wrapper"}}, f.pane.Processes[0],
		{PID: 2, Parent: pid, Argv: []string{"npx", "server"}}, {PID: 3, Parent: 2},
		{PID: 4, Parent: pid, Argv: []string{
			"/bin/bash", "-c", "source /home/dev/.claude/shell-snapshots/snapshot-bash-x.sh",
		}}, {PID: 5, Parent: 4},
	}
	if seen := f.look(); !slices.Equal(seen.Helpers, []int{pid, 2, 3}) || !seen.TurnEnded {
		t.Errorf("got %+v", seen)
	}
}

func BenchmarkObserve100Panes(b *testing.B) {
	for _, moment := range []string{"quoted", "working", "trust"} {
		f := recorded(b, "tmux-120", moment)
		panes := slices.Repeat([]sdk.Pane{f.pane}, 100)
		b.Run(moment, func(b *testing.B) {
			for b.Loop() {
				must(adapter.Observe(b.Context(), f.home, panes))
			}
		})
	}
}
