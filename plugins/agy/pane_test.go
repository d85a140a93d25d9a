package agy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/sdk"
)

const (
	idle     = "RULE\n>\nRULE\n? for shortcuts"
	approval = "Requesting permission for:\n   make test\nRun this command?\n  1. Yes, run command\n> 2. No, cancel\n" +
		"  ↑/↓ Navigate · tab Amend · ctrl+g edit/expand command\nesc to cancel"
)

// described lays out a screen that is written from a description, not recorded.
func described(text string, width int) string {
	return strings.ReplaceAll(ansi.Wrap(text, width, ""), "RULE", strings.Repeat("─", width))
}

func TestDescribedScreens(t *testing.T) {
	f := newFixture(t)
	for name, c := range map[string]struct {
		screen      string
		state       sdk.State
		box, detail string
	}{
		"idle":      {screen: idle, state: sdk.StateIdle},
		"working":   {screen: "⣾ Working\nRULE\n>\nRULE\nesc to cancel", state: sdk.StateWorking},
		"no footer": {screen: "RULE\n>\nRULE", state: sdk.StateUnknown},
		"draft":     {screen: "RULE\n> fix it\nRULE\n  a model", state: sdk.StateIdle, box: "fix it"},
		"draft, working": {
			screen: "⣾ Working\nRULE\n> fix it\nRULE\n  a model", state: sdk.StateUnknown, box: "fix it",
		},
		"hint": {
			screen: "RULE\n> \x1b[90mAccept-edits mode: file edits auto-approved (shift+tab to cycle)\x1b[0m\nRULE\n" +
				"? for shortcuts", state: sdk.StateIdle,
		},
		"completion": {
			screen: "RULE\n> /exit\nRULE\n> /exit  Leave\n  ↑/↓ Navigate\nesc to cancel", state: sdk.StateUnknown,
			box: "/exit",
		},
		"approval": {
			screen: "RULE\n> an old prompt\nRULE\n" + approval, state: sdk.StateBlocked,
			detail: "Requesting permission for: make test Run this command?",
		},
		"quoted dialog": {screen: approval + "\n" + idle, state: sdk.StateIdle},
		"trust": {
			screen: "Do you trust the contents of this project?\n> Yes, I trust this folder\n  No, exit\n" +
				"  ↑/↓ Navigate · enter Confirm", state: sdk.StateBlocked,
			detail: "Do you trust the contents of this project?",
		},
	} {
		for _, width := range []int{44, 80, 120} {
			if got := f.observe(sdk.Pane{Screen: described(c.screen, width)}); got.State != c.state ||
				got.Box.Text != c.box || got.Detail != c.detail {
				t.Errorf("%s at %d columns: %+v", name, width, got)
			}
		}
	}
}

func TestTheTranscriptSaysHowAnIdleTurnEnded(t *testing.T) {
	for name, c := range map[string]struct {
		last  step
		state sdk.State
		ended bool
		until time.Time
	}{
		"reply": {
			step{Type: response, Status: "DONE", Content: "The quota code is fixed."}, sdk.StateIdle, true, time.Time{},
		},
		"tool call": {
			step{Type: response, Status: "DONE", ToolCalls: []struct{}{{}}}, sdk.StateIdle, false, time.Time{},
		},
		"limit": {step{
			Type: errorMessage, Error: "Quota reached. Resets in 1h30m.",
		}, sdk.StateLimited, true, began.Add(91 * time.Minute)},
		"login":  {step{Type: errorMessage, Error: "401 UNAUTHENTICATED"}, sdk.StateNeedsLogin, true, time.Time{}},
		"outage": {step{Type: errorMessage, Content: "503"}, sdk.StateAPIError, true, time.Time{}},
		"old error": {
			step{Type: errorMessage, Error: "503", CreatedAt: began.Add(-time.Hour)}, sdk.StateIdle, true, time.Time{},
		},
	} {
		f := newFixture(t)
		f.add(id(1), c.last)
		f.add(id(1), step{Type: checkpoint})
		got := f.observe(sdk.Pane{
			Screen: described(idle, 80), Conversation: id(1), Processes: []sdk.Process{f.agy(10)},
		})
		if got.State != c.state || got.TurnEnded != c.ended || !got.Until.Equal(c.until) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestShellCommandsAreNoHelpers(t *testing.T) {
	got := helpers([]sdk.Process{
		{PID: 1, Argv: []string{"agy"}},
		{PID: 2, Parent: 1, Argv: []string{"mcp-server"}},
		{PID: 3, Parent: 1, Argv: []string{"bash", "-c", "make"}},
		{PID: 4, Parent: 3, Argv: []string{"make"}},
	})
	if !slices.Equal(got, []int{2}) {
		t.Errorf("got %v", got)
	}
}

func TestDiscoverNeedsALockOrAPointer(t *testing.T) {
	const mine, theirs, forked = "Job 0000000a from mam:", "Job 0000000b from mam:", "Job 0000000c from mam:"
	f := newFixture(t)
	for n, text := range map[int]string{1: mine, 2: theirs, 3: "Review " + mine, 4: forked, 5: forked} {
		f.plant(id(n), "")
		f.add(id(n), typed(text+" read the brief"))
	}
	f.add(id(2), step{Type: response, Content: mine})
	old := typed("hello")
	old.CreatedAt = began.Add(-time.Hour)
	f.add(id(6), old)
	pane := func(pointer string, processes ...sdk.Process) sdk.Pane {
		return sdk.Pane{Pointers: []string{pointer}, Processes: processes}
	}
	nothing := sdk.Discovery{Origin: sdk.OriginUnknown}
	for name, c := range map[string]struct {
		pane sdk.Pane
		want sdk.Discovery
	}{
		"lock": {
			pane(mine, f.agy(10, id(1))), sdk.Discovery{ID: id(1), Origin: sdk.OriginHere, Stored: true},
		},
		"after /clear": {pane(mine, f.agy(10, id(7))), sdk.Discovery{ID: id(7), Origin: sdk.OriginUnknown}},
		"another's": {
			pane(mine, f.agy(10, id(2))), sdk.Discovery{ID: id(2), Origin: sdk.OriginUnknown, Stored: true},
		},
		"older":          {pane(mine, f.agy(10, id(6))), sdk.Discovery{ID: id(6), Origin: sdk.OriginElsewhere}},
		"ended":          {pane(mine), sdk.Discovery{ID: id(1), Origin: sdk.OriginHere, Stored: true}},
		"two locks":      {pane(mine, f.agy(10, id(1), id(2))), nothing},
		"a child's lock": {pane("", f.agy(10), f.agy(11, id(2))), nothing},
		"forked":         {pane(forked), nothing},
		"moved on": {
			sdk.Pane{Pointers: []string{mine}, Conversation: id(7), Earlier: []sdk.ConversationID{id(1)}}, nothing,
		},
	} {
		if got := must(adapter.Discover(t.Context(), f.home, []sdk.Pane{c.pane}))[0]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
