package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func (s *scene) observe(pane sdk.Pane, fixture string) sdk.Observation {
	pane.Screen = string(must(os.ReadFile(filepath.Join("testdata/screens", fixture))))
	return must(Adapter{}.Observe(s.t.Context(), s.home, []sdk.Pane{pane}))[0]
}

func TestRecordedScreens(t *testing.T) {
	s := newScene(t)
	wants := map[string]sdk.Observation{
		"trust":   {State: sdk.StateBlocked, Detail: "Trust this folder?"},
		"quoted":  {State: sdk.StateIdle, Box: sdk.Box{Readable: true}},
		"draft":   {State: sdk.StateIdle, Box: sdk.Box{Readable: true, Text: "my own words"}},
		"working": {State: sdk.StateWorking, Box: sdk.Box{Readable: true}},
	}
	for _, entry := range must(os.ReadDir("testdata/screens")) {
		kind, _, _ := strings.Cut(entry.Name(), ".")
		if got, want := s.observe(s.pane(), entry.Name()), wants[kind]; got.State != want.State ||
			got.Box != want.Box || !strings.Contains(got.Detail, want.Detail) {
			t.Errorf("%s: got %+v, want %+v", entry.Name(), got, want)
		}
	}
}

func TestABoxWithNoStatusLineIsNotReady(t *testing.T) {
	s := newScene(t)
	rule := strings.Repeat("─", 44)
	pane := sdk.Pane{
		Screen: rule + "\n› \n" + rule + "\n  ? for shortcuts", Processes: []sdk.Process{{Started: time.Now()}},
	}
	if got := must(Adapter{}.Observe(t.Context(), s.home, []sdk.Pane{pane}))[0]; got.State != sdk.StateStarting {
		t.Errorf("got %+v", got)
	}
}

func TestTheRolloutSaysWhyAPaneLooksIdle(t *testing.T) {
	s := newScene(t)
	failed := func(second int, info string) string {
		return s.event(second, `"type":"task_complete","error":{"message":"no","codex_error_info":`+info+`}`)
	}
	keyless := strings.Replace(failed(5, `"other"`), `"no"`, "\"Missing environment variable: `KEY`.\"", 1)
	spent := s.event(5, `"type":"token_count","rate_limits":{"primary":{"used_percent":100.0,"resets_at":1900000000},`+
		`"secondary":{"used_percent":40,"resets_at":1900600000}}`)
	for i, c := range []struct {
		events string
		state  sdk.State
		until  time.Time
	}{
		{s.event(5, `"type":"task_started"`), sdk.StateWorking, time.Time{}},
		{s.event(-5, `"type":"task_started"`), sdk.StateIdle, time.Time{}},
		{spent + failed(5, `"usage_limit_exceeded"`), sdk.StateLimited, time.Unix(1900000000, 0)},
		{failed(5, `{"http_connection_failed":{"http_status_code":401}}`), sdk.StateNeedsLogin, time.Time{}},
		{keyless, sdk.StateNeedsLogin, time.Time{}},
		{failed(5, `"other"`), sdk.StateAPIError, time.Time{}},
		{failed(-5, `"other"`), sdk.StateIdle, time.Time{}},
		{failed(5, `"other"`) + s.exchange(6, "again", "fine"), sdk.StateIdle, time.Time{}},
	} {
		pane := s.pane()
		pane.Conversation = s.id(i)
		s.thread(pane.Conversation, "", c.events)
		if got := s.observe(pane, "quoted.tmux80.ansi"); got.State != c.state || !got.Until.Equal(c.until) ||
			got.TurnEnded == (c.state == sdk.StateWorking) {
			t.Errorf("%s: got %+v", c.events, got)
		}
	}
}

func TestALimitIsSeenInAThreadThatIsNotYetOnRecord(t *testing.T) {
	s := newScene(t)
	s.thread(s.id(1), "", s.exchange(2, firstJob+" read", "done"),
		s.event(5, `"type":"task_complete","error":{"codex_error_info":"usage_limit_exceeded"}`))
	pane := s.pane()
	pane.Folder, pane.Pointers = folder, []string{firstJob}
	if got := s.observe(pane, "quoted.tmux80.ansi"); got.State != sdk.StateLimited {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheModelsCommandsAreWork(t *testing.T) {
	got := helpers([]sdk.Process{
		{PID: 1, Argv: []string{"node"}},
		{PID: 2, Parent: 1, Argv: []string{"/lib/codex"}, Terminal: "/dev/ttys001"},
		{PID: 3, Parent: 2, Argv: []string{"npx", "server"}, Terminal: "/dev/ttys001"},
		{PID: 4, Parent: 3, Argv: []string{"sh", "-c", "server"}},
		{PID: 5, Parent: 2, Argv: []string{"/bin/bash", "-lc", "make"}},
		{PID: 6, Parent: 5, Argv: []string{"make"}},
		{PID: 7, Parent: 2, Argv: []string{"sleep", "9"}},
		{PID: 8, Parent: 2, Argv: []string{"top"}, Terminal: "/dev/ttys002"},
	})
	if !slices.Equal(got, []int{2, 3, 4}) {
		t.Errorf("got %v", got)
	}
}
