package codex

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

const outside = "touch /home/dev/src/examples/outside"

// asking is a pane whose thread has called a tool at second 5, and whose hook was asked at second 6.
func (s *scene) asking(command string, waiting bool, later ...string) sdk.Pane {
	pane := s.pane()
	pane.Conversation = s.id(1)
	s.thread(s.id(1), "", s.event(4, `"type":"task_started"`), s.event(5, `"type":"custom_tool_call"`),
		strings.Join(later, ""))
	pane.Signals = []sdk.Signal{{ID: 7, At: s.at(6), Waiting: waiting, Payload: fmt.Appendf(nil,
		`{"session_id":%q,"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":%q}}`,
		s.id(1), command)}}
	return pane
}

func TestADialogKeepsItsIDWhenItsHookIsLetGoAndTheNextGetsAnother(t *testing.T) {
	for _, c := range []struct {
		name, screen, command string
		waiting, stepped      bool
		id                    string
		answerable            bool
	}{
		{"hidden", "hook", outside, true, false, "signal-7", true},
		{"not drawn yet", "hook", outside, false, false, "signal-7", false},
		{"shown", "bash", outside, false, false, "signal-7", true},
		{"cut short", "long", "touch f1\ntouch f2", false, false, "signal-7", true},
		{"the same again", "bash", outside, false, true, "screen-", true},
		{"another", "bash", "rm -r else", false, false, "screen-", true},
		{"another, cut short", "long", outside, false, false, "screen-", false},
		{"an edit", "edit", outside, false, true, "screen-", true},
		{"a sub-agent's", "sub", outside, false, true, "screen-", true},
		{"answered", "../screens/working.tmux80", outside, false, false, "", false},
	} {
		s := newScene(t)
		var later []string
		if c.stepped {
			later = []string{s.event(7, `"type":"item_completed"`)}
		}
		seen := s.observe(s.asking(c.command, c.waiting, later...), "../dialogs/"+c.screen+".ansi")
		d := seen.Dialog
		if !strings.HasPrefix(d.ID, c.id) || (seen.State == sdk.StateBlocked) != (c.id != "") ||
			d.Hidden != c.waiting || (d.Hook == 7) != c.waiting || d.Answerable() != c.answerable ||
			(d.Text == "Bash: "+c.command) != (c.id == "signal-7") {
			t.Errorf("%s: got %+v", c.name, seen)
		}
	}
}

func TestWithNoHooksTheSameCommandAgainIsAnotherDialog(t *testing.T) {
	var ids []string
	s := newScene(t)
	for second := range 2 {
		pane := s.pane()
		pane.Conversation = s.id(second)
		s.thread(pane.Conversation, "", s.event(5+second, `"type":"custom_tool_call"`))
		ids = append(ids, s.observe(pane, "../dialogs/bash.ansi").Dialog.ID)
	}
	if ids[0] == ids[1] {
		t.Errorf("got %q", ids)
	}
}

func TestSignalsAndTheRolloutSpeakForAScreenThatCannotBeRead(t *testing.T) {
	s := newScene(t)
	look := func(pane sdk.Pane) sdk.Observation {
		pane.Screen = "a new look"
		return must(Adapter{}.Observe(t.Context(), s.home, []sdk.Pane{pane}))[0]
	}
	pane := s.asking(outside, false)
	if seen := look(pane); seen.State != sdk.StateBlocked || seen.Dialog.Answerable() || seen.Dialog.Text == "" {
		t.Errorf("at a dialog: %+v", seen)
	}
	full := s.event(9, `"type":"task_complete","error":{"codex_error_info":"context_window_exceeded"}`)
	for turns := 1; turns <= 2; turns++ {
		pane.Conversation, pane.Pointers = s.id(1+turns), []string{firstJob}
		s.thread(pane.Conversation, "", s.exchange(3, "hello", "hi"), strings.Repeat(full, turns))
		pane.Signals = []sdk.Signal{{ID: 1, At: time.Now(), Payload: fmt.Appendf(nil,
			`{"session_id":%q,"hook_event_name":"UserPromptSubmit","prompt":%q}`, pane.Conversation, firstJob)}}
		if seen := look(pane); seen.State != sdk.StateAPIError || seen.ContextFull != (turns == 2) ||
			seen.Received.IsZero() {
			t.Errorf("after %d turns that were too long: %+v", turns, seen)
		}
	}
}

func TestHooksYieldToTheUsersAndDoNotWaitBeforeAnotherReviewer(t *testing.T) {
	hook := sdk.Hook{Tell: []string{"mam", "tell"}, Ask: []string{"mam", "ask"}}
	for args, want := range map[string]string{
		"": "mam ask", "-c model=m": "mam ask", `-c approvals_reviewer="user"`: "mam ask",
		"--approve-for-me": "mam tell", `-c approvals_reviewer="auto_review"`: "mam tell",
		"-c hooks.Stop=[]": "", "-chooks.state={}": "",
	} {
		req := sdk.LaunchRequest{Hook: hook, Args: strings.Fields(args)}
		plan := must(Adapter{}.Launch(t.Context(), sdk.Home{}, req))
		_, rest, _ := strings.Cut(strings.Join(plan.Args, " "), `PermissionRequest=[{hooks=[{type="command",command="`)
		if got, _, _ := strings.Cut(rest, `"`); got != want {
			t.Errorf("with %q, a request runs %q", args, got)
		}
	}
}

func TestOnlyAReviewOfMamsHooksAloneIsDeclined(t *testing.T) {
	s := newScene(t)
	pane := s.pane()
	pane.Processes[0].Argv = must(Adapter{}.Launch(t.Context(), s.home,
		sdk.LaunchRequest{Hook: sdk.Hook{Tell: []string{"tell"}, Ask: []string{"ask"}}})).Args
	// This one asks about one hook more than mam has.
	if seen := s.observe(pane, "../dialogs/review.ansi"); seen.State != sdk.StateBlocked || seen.Halt.Key != "" ||
		seen.Dialog.Answerable() {
		t.Errorf("got %+v", seen)
	}
}
