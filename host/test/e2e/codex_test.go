//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

// useCodex points Codex at the scripted model, and trusts these folders.
// Its sandbox mounts over .git in each writable folder, so /tmp, which all tests share, is not one.
func (w *world) useCodex(trusted ...string) {
	config := fmt.Sprintf(`model_provider = "scripted"
analytics.enabled = false
feedback.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.scripted = {name = "scripted", base_url = "%s/v1", env_key = "SCRIPTED_API_KEY", wire_api = "responses"}
`, w.model.URL)
	for _, folder := range trusted {
		config += fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", folder)
	}
	w.Write(filepath.Join(w.Mkdir(w.Home, ".codex"), "config.toml"), config)
	w.World = w.With("SCRIPTED_API_KEY=dummy")
}

func TestCodexLifecycle(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useCodex(w.Folder)
		testLifecycle(t, w, "codex")
	})
}

func TestCodexReportsUnaskedAndIsFollowedThroughNew(t *testing.T) {
	w := onTmux(t)
	w.useCodex(w.Folder)
	w.OK("create", "one", "--agent", "codex")
	w.Do("one", "@say first").Exits(0, "first")
	w.AwaitState("one", sdk.StateIdle)
	before := w.Session("one").ConversationID
	w.Enter("one", "/new")
	w.Await("a new conversation", func() bool { return w.Session("one").ConversationID != before })
	w.Do("one", "@say second").Exits(0, "second")
	if after := w.Session("one").ConversationID; after == before {
		t.Errorf("the session went back to %s", before)
	}
	if config := w.Read(filepath.Join(w.Home, ".codex/config.toml")); strings.Contains(config, "check_for_update") {
		t.Errorf("a setting was saved:\n%s", config)
	}
}
