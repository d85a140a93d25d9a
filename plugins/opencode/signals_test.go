package opencode

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func (f fixture) look(screen string, signals ...sdk.Signal) sdk.Observation {
	pane := sdk.Pane{Screen: screen, Conversation: idA, Processes: agent(), Signals: signals}
	seen, err := Adapter{}.Observe(f.t.Context(), f.home, []sdk.Pane{pane})
	f.must(err)
	return seen[0]
}

func (f fixture) run(second int, command string) {
	f.add(idA, second, `{"role":"assistant"}`,
		fmt.Sprintf(`{"type":"tool","tool":"bash","state":{"status":"running","input":{"command":%q}}}`, command))
}

func TestKeysAnswerOnlyAKnownCommandWhileAllowOnceIsChosen(t *testing.T) {
	f := newFixture(t)
	var long, wrapped string
	for i := 1; i <= 30; i++ {
		long, wrapped = long+fmt.Sprintf("touch f%d\n", i), wrapped+fmt.Sprintf("touch word%d; ", i)
	}
	f.run(1, long)
	f.run(2, wrapped)
	first := f.look(recorded(t, "dialogs/long")).Dialog
	if first.Text != "bash: "+long || !first.Answerable() || !f.look(recorded(t, "views/edit")).Dialog.Answerable() {
		t.Errorf("got %+v", first)
	}
	halfDrawn := "  ┃  △ Permission required\n  ┃    # Shell command\n  ┃\n" +
		"  ┃  \x1b[31mAllow once\x1b[32m  Allow always\x1b[33m \x1b[32mReject"
	if d := f.look(halfDrawn).Dialog; d.ID == "" || d.Answerable() {
		t.Errorf("one that shows neither command yet is %+v", d)
	}
	for _, name := range []string{"always", "bash", "question"} {
		if seen := f.look(recorded(t, "dialogs/"+name)); seen.State != sdk.StateBlocked || seen.Dialog.Answerable() {
			t.Errorf("%s: got %+v", name, seen)
		}
	}
	f.exec(`UPDATE part SET data = replace(data, 'running', 'completed')`)
	f.run(3, long)
	if next := f.look(recorded(t, "dialogs/long")).Dialog; next.Text != first.Text || next.ID == first.ID {
		t.Errorf("the same again is %+v", next)
	}
	f.run(4, long+"rm -r unseen")
	if either := f.look(recorded(t, "dialogs/long")).Dialog; either.Answerable() {
		t.Errorf("one of two that begin alike is %+v", either)
	}
}

func TestADialogThatOutlastsItsHookIsStillTheSameAndARejectionCanBeConfirmed(t *testing.T) {
	f := newFixture(t)
	f.run(1, "touch one")
	ended := sdk.Signal{ID: 3, At: time.UnixMilli(epoch + 2000), Payload: []byte(
		`{"hook_event_name":"PermissionRequest","tool_name":"bash","tool_input":{"command":"touch one"}}`)}
	if d := f.look(recorded(t, "dialogs/bash"), ended).Dialog; d.ID != "signal-3" || d.Hook != 0 || !d.Answerable() {
		t.Errorf("got %+v", d)
	}
	pane := sdk.Pane{Screen: recorded(t, "dialogs/reject"), Conversation: idA}
	for answer, want := range map[string]bool{sdk.Deny: true, sdk.Allow: false} {
		plan, err := Adapter{}.Answer(t.Context(), f.home, sdk.AnswerRequest{Pane: pane, Answer: answer})
		if (err == nil && plan.Keys[0].Key == sdk.KeyEnter) != want {
			t.Errorf("%s: got %+v, %v", answer, plan, err)
		}
	}
}

func TestSignalsCountUnlessTheScreenShowsOtherwise(t *testing.T) {
	f := newFixture(t)
	now := time.Now()
	reset := now.Add(4 * time.Hour).Truncate(time.Millisecond)
	signal := func(event, fields string) sdk.Signal {
		return sdk.Signal{
			ID: 3, At: now, Waiting: event == "PermissionRequest",
			Payload: fmt.Appendf(nil, `{"hook_event_name":%q%s}`, event, fields),
		}
	}
	ask := signal("PermissionRequest", `,"tool_name":"bash","tool_input":{"command":"touch one"}`)
	limit := signal("Retry", fmt.Sprintf(`,"last_assistant_message":"Rate limit","next":%d`, reset.UnixMilli()))
	prompt := signal("UserPromptSubmit", "")
	for i, c := range []struct {
		screen  string
		signals []sdk.Signal
		state   sdk.State
	}{
		{"dialogs/bash", []sdk.Signal{ask}, sdk.StateBlocked},
		{"", []sdk.Signal{ask}, sdk.StateBlocked},
		{"tmux-working-120", []sdk.Signal{ask}, sdk.StateWorking},
		{"tmux-limited-44", []sdk.Signal{limit}, sdk.StateLimited},
		{"", []sdk.Signal{prompt, limit}, sdk.StateLimited},
		{"tmux-working-120", []sdk.Signal{limit, signal("Retry", "")}, sdk.StateWorking},
		{"tmux-quoted-44", []sdk.Signal{prompt, limit}, sdk.StateIdle},
		{"", []sdk.Signal{prompt, signal("Stop", `,"agent_id":"helper"`)}, sdk.StateWorking},
		{"", []sdk.Signal{prompt, signal("Stop", "")}, sdk.StateIdle},
	} {
		screen := "a new look"
		if c.screen != "" {
			screen = recorded(t, c.screen)
		}
		seen := f.look(screen, c.signals...)
		if seen.State != c.state || seen.Until.Equal(reset) != (c.state == sdk.StateLimited) ||
			strings.HasSuffix(seen.Dialog.Text, ": touch one") != (c.state == sdk.StateBlocked) {
			t.Errorf("%d: got %+v", i, seen)
		}
	}
}
