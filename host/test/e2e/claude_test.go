//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/test/model"
	"mam.local/mam/sdk"
)

// useClaude gives Claude Code a home that has been through onboarding, and trusts these folders.
func (w *world) useClaude(trusted ...string) {
	projects := map[string]map[string]bool{}
	for _, folder := range trusted {
		projects[folder] = map[string]bool{"hasTrustDialogAccepted": true}
	}
	encoded, err := json.Marshal(projects)
	w.Must(err)
	w.Write(filepath.Join(w.Home, ".claude.json"),
		fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":%s}`, encoded))
	w.World = w.With("ANTHROPIC_BASE_URL="+w.model.URL, "ANTHROPIC_AUTH_TOKEN=dummy", "CLAUDE_CODE_TMPDIR="+w.Temp,
		"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
}

func TestClaudeDoesAJobThroughRun(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useClaude(w.Folder)
		w.Run("run", "--agent", "claude", "--permissions", "auto", "@sh echo 시험 > made.txt\n@say the test is added").
			Exits(0, "the test is added", "is stopped")
		if made := w.Read("made.txt"); made != "시험\n" {
			t.Errorf("the command wrote %q", made)
		}
		w.Run("resume", "creator-claude-01").Exits(0, "on conversation")
	})
}

func TestClaudeKeepsItsConversationAcrossStopAndResume(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useClaude(w.Folder)
		// Under the default, ask, a job that only reports needs no approval.
		w.OK("create", "one", "--agent", "claude")
		first := w.Submit("one", "@say first answer")
		w.Run("job", "wait", first).Exits(0, "first answer")
		before := w.Session("one")
		w.OK("stop", "one")
		w.OK("resume", "one")
		w.Do("one", "@say second answer").Exits(0, "second answer")

		remembered := strings.Join(w.model.Prompts(), "\n")
		if after := w.Session("one"); after.ConversationID != before.ConversationID ||
			strings.Count(remembered, "Job "+first+" from mam") != 1 {
			t.Errorf("before %+v\nafter %+v\nthe model was sent %q", before, after, remembered)
		}
	})
}

func TestClaudesTrustDialogIsLeftToThePerson(t *testing.T) {
	w := onTmux(t)
	w.useClaude()
	w.Run("create", "new", "--agent", "claude").Exits(1, "Trust this folder?", "mam attach new")
	w.OK("stop", "new")
	w.Run("create", "--agent", "claude", "--", "--no-such-flag").Exits(1, "unknown option")
	if config := w.Read(filepath.Join(w.Home, ".claude.json")); strings.Contains(config,
		`"hasTrustDialogAccepted": true`) {
		t.Error("the dialog was answered")
	}
}

func TestClaudesPermissionPromptIsShownAndADraftIsSpared(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	w.OK("create", "one", "--agent", "claude")
	w.Type("one", "my own words")
	w.AwaitScreen("one", "my own words")
	waiter := w.Start("job", "submit", "--to", "one", "--wait", "--prompt", "@sh rm -rf build")
	waiter.AwaitStderr("holds a draft")
	w.Enter("one", "")
	waiter.AwaitStderr("mam attach one")
	w.AwaitScreen("one", model.Answer)
	waiter.AwaitStderr("Bash: rm -rf build")
	// Claude Code ignores a key that comes in a dialog's first moments.
	w.Await("the dialog to take its answer", func() bool {
		w.Enter("one", "")
		return w.Session("one").State != sdk.StateBlocked
	})
	waiter.Result().Exits(0)
}
