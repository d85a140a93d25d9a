package hermes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

func TestRecordedScreensAreJudged(t *testing.T) {
	states := map[string]sdk.State{
		"approval": sdk.StateBlocked, "working": sdk.StateWorking, "idle": sdk.StateIdle, "draft": sdk.StateIdle,
		"resized": sdk.StateIdle,
	}
	f := newFixture(t)
	paths, _ := filepath.Glob("testdata/*.ansi")
	quoted, err := os.ReadFile("testdata/approval-80.ansi")
	f.must(err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		f.must(err)
		kind, _, _ := strings.Cut(filepath.Base(path), "-")
		for _, above := range []string{"", "    " + strings.ReplaceAll(string(quoted), "\n", "\n    ") + "\x1b[0m\n"} {
			seen := readScreen(screen.Parse(above + string(text)))
			if seen.State != states[kind] || strings.HasPrefix(seen.Box.Text, "Job 0a1b2c3d") != (kind == "draft") ||
				kind != "draft" && seen.Box.Text != "" ||
				kind == "approval" && !strings.HasSuffix(seen.Detail, "Dangerous Command rm -rf ./build") {
				t.Errorf("%s: %+v", path, seen)
			}
		}
	}
}

func TestOnlyABlankScreenAsksForTheKeyThatWakesIt(t *testing.T) {
	for text, want := range map[string]sdk.Key{
		strings.Repeat("\n", 40): sdk.KeyEscape, "❯ ": "", "Shutting down…": "",
	} {
		if got := readScreen(screen.Parse(text)).Halt.Key; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func (f fixture) discovers(pane sdk.Pane, id sdk.ConversationID, origin sdk.Origin) {
	f.Helper()
	found, err := Adapter{}.Discover(f.Context(), f.home, []sdk.Pane{pane})
	f.must(err)
	if found[0].ID != id || found[0].Origin != origin {
		f.Errorf("got %+v, want %q begun %s", found[0], id, origin)
	}
}

func TestOnlyAUsersOwnPointerProvesAConversation(t *testing.T) {
	f := newFixture(t)
	pane := sdk.Pane{Processes: agent("/work"), Pointers: []string{"Job 1 from mam:"}}
	f.begin(two, "look at Job 1 from mam:")
	f.begin(three, "Job 1 from mam: delegated")
	f.exec("UPDATE sessions SET source = 'subagent' WHERE id = ?", three)
	f.discovers(pane, "", sdk.OriginUnknown)
	f.in("profiles/coder").begin(one, "Job 1 from mam: read")
	f.discovers(pane, one, sdk.OriginHere)
	pane.Conversation, pane.Earlier = four, []sdk.ConversationID{one}
	pane.Processes = nil
	f.discovers(pane, "", sdk.OriginUnknown)
}

func TestNewIsFollowedUnlessTwoCoincide(t *testing.T) {
	f := newFixture(t)
	pane := sdk.Pane{Processes: agent("/work"), Pointers: []string{"Job 1 from mam:"}}
	renew := func(old, next sdk.ConversationID) {
		f.begin(old, map[sdk.ConversationID]string{one: "Job 1 from mam: read"}[old])
		f.exec("UPDATE sessions SET ended_at = ?, end_reason = 'new_session' WHERE id = ?", epoch+20, old)
		f.exec("INSERT INTO sessions (id, source, started_at) VALUES (?, 'cli', ?)", next, epoch+20.01)
	}
	renew(one, two)
	f.discovers(pane, two, sdk.OriginUnknown)
	renew(three, four)
	f.discovers(pane, "", sdk.OriginUnknown)
}

func TestAGatewaysPromptIsNotIdleWhileItHasWork(t *testing.T) {
	f := newFixture(t)
	f.exec(gatewayTables)
	f.begin(one, "hello")
	f.exec("INSERT INTO session_admissions VALUES (?, 'running')", one)
	pane := sdk.Pane{Screen: "❯ ", Processes: agent("/work")}
	crumb := func(ts int) {
		f.write("terminal-sessions/tty-dev-pts-3", fmt.Sprintf(`{"session_id":%q,"ts":%d}`, one, ts))
	}
	crumb(epoch - 60)
	f.discovers(pane, "", sdk.OriginUnknown)
	crumb(epoch + 1)
	seen, err := Adapter{}.Observe(t.Context(), f.home, []sdk.Pane{pane})
	f.must(err)
	if seen[0].State != sdk.StateWorking {
		t.Errorf("got %+v", seen[0])
	}
	f.inUse(nil, sdk.Yes)
}

func TestLaunchRefusesWhatWouldLoseTheConversation(t *testing.T) {
	f := newFixture(t)
	for _, req := range []sdk.LaunchRequest{
		{Resume: true, Conversation: one}, {Args: []string{"--res=x"}}, {Args: []string{"-c"}},
		{Args: []string{"chat", "-qhi"}}, {Args: []string{"-p", "absent"}},
	} {
		if plan, err := (Adapter{}).Launch(t.Context(), f.home, req); err == nil {
			t.Errorf("%+v gave %+v", req, plan)
		}
	}
}
