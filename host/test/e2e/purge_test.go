//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

const secret = "numbat-41d7c9-harpsichord"

// beginSecret starts the session "one", and leaves it idle after a job that holds the secret.
func (w *world) beginSecret(agent string) string {
	w.OK("create", "one", "--agent", agent, "--permissions", "auto")
	return w.saySecret()
}

// saySecret returns the conversation in which the job was done.
func (w *world) saySecret() string {
	w.Do("one", "@say "+secret).Exits(0, secret)
	w.AwaitState("one", sdk.StateIdle)
	return string(w.Session("one").ConversationID)
}

// pressUntil presses a key in the pane of "one", and waits for the screen that it leads to.
func (w *world) pressUntil(key, words string) {
	w.Mux.Tmux("send-keys", "-t", w.Session("one").Pane, key)
	w.AwaitScreen("one", words)
}

// purgeWhole purges "one" as its dry run says, and searches the world for what is left.
func (w *world) purgeWhole(agent string, erased ...string) {
	w.T.Helper()
	plan := rig.Decode[view.SessionPurge](w.Run("stop", "one", "--purge-conversation", "--dry-run").Exits(0, erased...))
	done := rig.Decode[view.SessionPurge](w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, erased...))
	if len(plan.Residual)+len(plan.Kept)+len(done.Kept) > 0 {
		w.T.Errorf("planned %+v\nand did %+v", plan, done)
	}
	for _, id := range erased {
		w.Run("conversation", "verify", id, "--agent", agent).Exits(1)
	}
	for _, hit := range filesHolding(w, secret) {
		holds := func(shared string) bool { return strings.HasPrefix(hit+"/", shared+"/") }
		if !slices.ContainsFunc(done.Shared, holds) {
			w.T.Errorf("%s still holds the secret, and is not among %q", hit, done.Shared)
		}
	}
}

func TestClaudesBranchGoesWithTheSession(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	first := w.beginSecret("claude")
	w.Enter("one", "/branch")
	w.AwaitScreen("one", "Branched")
	w.purgeWhole("claude", first, w.saySecret())
}

func TestClaudesForkOfACompactedConversationIsResidue(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	first := w.beginSecret("claude")
	w.Enter("one", "/compact")
	w.AwaitScreen("one", "ompacted")
	w.AwaitState("one", sdk.StateIdle)
	w.saySecret()
	w.OK("stop", "one")
	const fork = "3f0c5a52-7d1e-4b8a-9c64-2e5b7a90d1f3"
	w.Spawn("/usr/bin/env", "claude", "-p", "hello", "--resume", first, "--fork-session", "--session-id", fork).
		Result().Exits(0)
	w.Run("conversation", "purge", first, "--yes").Exits(5, "mam conversation purge "+fork)
}

func TestCodexIsFollowedThroughARewindAForkAndAReview(t *testing.T) {
	w := onTmux(t)
	w.useCodex(w.Folder)
	first := w.beginSecret("codex")
	w.Enter("one", "hello")
	w.AwaitScreen("one", model.Answer)
	w.AwaitState("one", sdk.StateIdle)
	w.pressUntil("Escape", "esc again")
	w.pressUntil("Escape", "rewind")
	w.pressUntil("Enter", "reverted")
	w.model.Fail(1, model.UsageLimit(model.Responses, time.Now().Add(time.Hour)))
	w.Enter("one", "")
	w.AwaitState("one", sdk.StateLimited)
	if rewound, _ := filepath.Glob(w.Home + "/.codex/sessions/*/*/*/*" + first + "_*"); len(rewound) != 1 {
		t.Fatalf("the rewind made %q", rewound)
	}

	w.Enter("one", "/fork")
	w.AwaitScreen("one", "Fork created")
	fork := w.saySecret()
	w.Enter("one", "/review "+secret)
	w.AwaitScreen("one", "review finished")
	w.AwaitState("one", sdk.StateIdle)
	w.OK("stop", "one")
	w.Run("conversation", "purge", first, "--yes").Exits(5, "mam conversation purge "+fork)
	w.Run("resume", "one").Exits(0, fork)
	w.purgeWhole("codex", first, fork)
}

func TestHermesBranchGoesWithTheSession(t *testing.T) {
	w := onTmux(t)
	w.useHermes()
	first := w.beginSecret("hermes")
	w.Enter("one", "/branch")
	w.AwaitScreen("one", "Branched session")
	w.purgeWhole("hermes", first, w.saySecret())
}

func TestOpencodeKeepsAUsersOwnConfigAndItsForkGoesOnceItsTeammateIsRuledOut(t *testing.T) {
	w := onTmux(t)
	w.useOpencode()
	w.With(`OPENCODE_CONFIG_CONTENT={"username": "mine"}`).
		Run("create", "one", "--agent", "opencode", "--permissions", "auto").Exits(0)
	w.Do("one", "@sh printenv OPENCODE_CONFIG_CONTENT").Exits(0, `"mine"`, `"mcp"`, "mam.js")

	first := w.saySecret()
	w.Type("one", "/fork")
	w.AwaitScreen("one", "Fork session")
	w.pressUntil("Enter", "Full session")
	w.Enter("one", "")
	w.Await("the fork", func() bool { return strings.Contains(w.OK("conversation", "list").Stdout, "fork #1") })
	fork := w.saySecret()

	w.OK("create", "two", "--agent", "opencode")
	before := w.Session("one").PID
	for _, flag := range []string{"--dry-run", "--yes"} {
		w.Run("reset", "one", flag).Exits(4, "session two")
	}
	if w.Session("one").PID != before {
		t.Error("a refused reset restarted the session")
	}
	w.Run("reset", "--all", "--dry-run").Exits(0, first, fork)
	w.OK("stop", "two")
	w.purgeWhole("opencode", first, fork)
}
