//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"mam.local/mam/sdk"
)

// useOpencode gives OpenCode the scripted model, and the config of a user who wants to be asked about everything.
// The exception is cat, which the scripted model uses in place of the read tool.
func (w *world) useOpencode() {
	config := w.Write(filepath.Join(w.Home, "opencode.json"), fmt.Sprintf(`{
		"model": "scripted/m1", "small_model": "scripted/m1", "enabled_providers": ["scripted"], "share": "disabled",
		"permission": {"bash": {"*": "ask", "cat *": "allow"}, "edit": "ask", "read": "ask"},
		"provider": {"scripted": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": "dummy"}, "models": {"m1": {}}
		}}
	}`, w.model.URL+"/v1"))
	// Until it finds its plugin library installed, it tries npm at each start.
	own := filepath.Join(w.Home, ".config/opencode")
	w.Mkdir(own, "node_modules")
	w.Write(own+"/package-lock.json", `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)
	w.World = w.With("OPENCODE_CONFIG="+config, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true")
}

func TestOpencodeLifecycleBesideAThemeWithNoBackground(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useOpencode()
		// Two that start together in a new home both create the database's tables, and one dies of it.
		w.Spawn("/usr/bin/env", "opencode", "session", "list").Result().Exits(0)
		theme := w.Write(filepath.Join(w.Dir, "tui.json"), `{"theme":"lucent-orng"}`)
		testLifecycle(t, w, "opencode", "OPENCODE_TUI_CONFIG="+theme)
	})
}

func TestOpencodeAsksOnlyBeyondTheJobAndIsFollowedToANewConversation(t *testing.T) {
	w := onTmux(t)
	w.useOpencode()
	w.OK("create", "one", "--agent", "opencode")
	w.Do("one", "@say first", "--timeout", "40").Exits(0, "first")
	before := w.Session("one").ConversationID
	w.AwaitState("one", sdk.StateIdle)
	w.Type("one", "/new")
	w.AwaitScreen("one", "New session")
	w.Enter("one", "")
	w.AwaitScreen("one", "Ask anything")

	waiter := w.Start("job", "submit", "--to", "one", "--wait", "--prompt", "@sh touch made")
	waiter.AwaitStderr("mam attach one")
	w.Enter("one", "")
	waiter.Result().Exits(0, "touch made")
	if after := w.Session("one").ConversationID; after == before {
		t.Errorf("the conversation is still %s", after)
	}
	w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, string(before))
}
