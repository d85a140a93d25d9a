package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

// signal adds an event that came so long after the record's last change.
func (f *fixture) signal(after time.Duration, event, fields string) {
	f.pane.Signals = append(f.pane.Signals, sdk.Signal{
		ID: sdk.SignalID(len(f.pane.Signals) + 1), At: f.rec.StatusUpdatedAt.Time().Add(after),
		Payload: fmt.Appendf(nil, `{"session_id":%q,"hook_event_name":%q%s}`, f.rec.SessionID, event, fields),
		Waiting: event == "PermissionRequest",
	})
}

func (f *fixture) ask(after time.Duration, command, fields string) {
	request := fmt.Sprintf(`,"tool_name":"Bash","tool_input":{"command":%q}`, command)
	f.signal(after, "PermissionRequest", request+fields)
}

func (f *fixture) show(dialog string) {
	f.pane.Screen = string(must(os.ReadFile("testdata/dialogs/" + dialog + ".ansi")))
}

func TestOnlyTheHookOfTheOpenDialogIsAnswered(t *testing.T) {
	const command, soon = "touch other.txt", 15 * time.Millisecond
	for name, c := range map[string]struct {
		moment string
		then   func(*fixture)
		state  sdk.State
		hook   sdk.SignalID
	}{
		"its own": {"permission", func(f *fixture) { f.ask(soon, command, "") }, sdk.StateBlocked, 1},
		"one that the user's hook may settle": {"permission", func(f *fixture) {
			f.ask(soon, command, "")
			f.now = f.now.Add(-fleeting / 2)
		}, sdk.StateWorking, 0},
		"a new look": {"permission", func(f *fixture) {
			f.pane.Screen = "May I?"
			f.ask(soon, command, "")
		}, sdk.StateBlocked, 1},
		"a new look and no record": {"permission", func(f *fixture) {
			f.pane.Screen = "May I?"
			os.Remove(f.record())
			f.ask(soon, command, "")
		}, sdk.StateBlocked, 1},
		"answered in the pane": {"working", func(f *fixture) { f.ask(-time.Second, command, "") }, sdk.StateWorking, 0},
		"the same again, before its signal": {
			"permission", func(f *fixture) { f.ask(-time.Second, command, "") }, sdk.StateWorking, 0,
		},
		"just answered": {"working", func(f *fixture) { f.show("bash") }, sdk.StateWorking, 0},
		"the same again": {"permission", func(f *fixture) {
			f.ask(-time.Second, command, "")
			f.ask(soon, command, "")
		}, sdk.StateBlocked, 2},
		"the same again, with no signal": {"permission", func(f *fixture) {
			f.ask(-time.Minute, command, "")
			f.now = f.now.Add(settle)
		}, sdk.StateBlocked, 0},
		"the second of a queue": {"permission", func(f *fixture) {
			f.ask(soon, "rm -r first", "")
			f.ask(soon, command, "")
		}, sdk.StateBlocked, 2},
		"a background agent's": {"working", func(f *fixture) {
			f.show("sub-hidden")
			f.ask(time.Minute, command, `,"agent_id":"a6bbb274da128ab2c"`)
		}, sdk.StateWorking, 0},
		"another conversation's": {"permission", func(f *fixture) {
			f.rec.SessionID = "11111111-1111-4111-8111-111111111111"
			f.ask(soon, command, "")
		}, sdk.StateBlocked, 0},
	} {
		f := recorded(t, "tmux-80", c.moment)
		f.now = f.now.Add(fleeting)
		c.then(f)
		seen := f.look()
		if d := seen.Dialog; seen.State != c.state || d.Hook != c.hook ||
			d.Answerable() != (c.state == sdk.StateBlocked) || c.hook != 0 && d.Text != "Bash: "+command {
			t.Errorf("%s: got %+v", name, seen)
		}
	}
}

func TestADialogThatOutlastsItsHookIsStillTheSame(t *testing.T) {
	f := recorded(t, "tmux-80", "permission")
	f.ask(0, "touch other.txt", "")
	f.now = f.now.Add(fleeting)
	held := f.look().Dialog
	f.pane.Signals[0].Waiting, f.now = false, f.now.Add(time.Hour)
	if after := f.look().Dialog; after.ID != held.ID || after.Hook != 0 || !after.Answerable() {
		t.Errorf("%+v became %+v", held, after)
	}
}

func TestKeysAnswerOnlyAWholeDialogWhoseEnterAllowsOnce(t *testing.T) {
	for dialog, shown := range map[string]string{
		"bash": "touch one; sleep 6\nDo you want to proceed?", "edit": "e.txt", "fetch": "127.0.0.1:1/x",
		"sub": "agent\nScripted step\ntouch sub1", "long": "", "default-no": "", "question": "",
	} {
		f := recorded(t, "tmux-80", "permission")
		f.show(dialog)
		d := f.look().Dialog
		if d.Answerable() != (shown != "") || !strings.Contains(d.Text, shown) {
			t.Errorf("%s: got %+v", dialog, d)
		}
	}
	quoting := recorded(t, "tmux-80", "permission")
	quoting.pane.Screen = strings.Repeat("─", 40) + "\n echo '\n 1. Yes\n '; rm -r rest\n ❯ 1. Yes\n esc to cancel"
	if d := quoting.look().Dialog; !strings.Contains(d.Text, "rm -r rest") {
		t.Errorf("a command that quotes the menu is %+v", d)
	}
	for _, terminal := range []string{"tmux-44", "tmux-120", "herdr-94"} {
		f := recorded(t, terminal, "permission")
		first := f.look().Dialog
		plan, err := adapter.Answer(t.Context(), f.home, sdk.AnswerRequest{Pane: f.pane, Answer: sdk.Deny})
		if err != nil || plan.Keys[0].Key != sdk.KeyEscape {
			t.Errorf("%s: got %+v, %v", terminal, plan, err)
		}
		f.edit(`"statusUpdatedAt":1`, `"statusUpdatedAt":2`)
		if next := f.look().Dialog; next.ID == first.ID || next.Text != first.Text {
			t.Errorf("%s: %+v is followed by %+v", terminal, first, next)
		}
	}
}

func TestSignalsSpeakForAScreenOrTranscriptThatCannotBeRead(t *testing.T) {
	f := recorded(t, "tmux-80", "limit")
	f.pane.Screen, f.pane.Pointers, f.now = "a new look", []string{"Job 0a1b2c3d from mam"}, f.now.Add(time.Minute)
	f.signal(-time.Second, "UserPromptSubmit", `,"prompt":"`+pointer+`"`)
	f.signal(0, "StopFailure", `,"error":"rate_limit","last_assistant_message":"You've hit your 5-hour limit"`)
	if seen := f.look(); seen.State != sdk.StateLimited || seen.Until.IsZero() || seen.Box.Readable ||
		!seen.Received.Equal(f.pane.Signals[0].At) {
		t.Errorf("with its transcript: %+v", seen)
	}
	os.Remove(f.transcript())
	if seen := f.look(); seen.State != sdk.StateLimited || !seen.TurnEnded || seen.ContextFull {
		t.Errorf("without: %+v", seen)
	}
	// The transcript is written a line at a time.
	prompt := fmt.Sprintf(`{"type":"user","timestamp":%q,"message":{"role":"user","content":"go"}}`,
		f.pane.Signals[0].At.Format(time.RFC3339Nano))
	if err := os.WriteFile(f.transcript(), []byte(prompt+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if seen := f.look(); seen.State != sdk.StateLimited {
		t.Errorf("with the prompt alone: %+v", seen)
	}
	os.Remove(f.transcript())
	f.signal(0, "StopFailure", `,"error":"invalid_request","last_assistant_message":"Prompt is too long"`)
	if seen := f.look(); seen.State != sdk.StateAPIError || !seen.ContextFull {
		t.Errorf("too long: %+v", seen)
	}
}
