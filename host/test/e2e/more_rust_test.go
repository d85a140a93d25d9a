//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestMoreAnAdapterInRustPassesTheSuiteAndTakesATaskToItsMerge(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		adapter := filepath.Join(rig.Root, ".cache/rust/debug/mam-plugin-rust")
		w.OK("plugin", "install", adapter, "--yes")
		w.OK("create", "one", "--agent", "rust")
		w.OK("explain", "one", "--save", "fixture/screens")
		id := w.Submit("one", "@ask May I?\n@say allowed")
		w.AwaitState("one", sdk.StateBlocked)
		w.OK("explain", "one", "--save", "fixture/screens")
		w.Enter("one", "")
		w.Run("job", "wait", id).Exits(0, "allowed")
		w.Run("plugin", "test", adapter, "--fixture", "fixture").
			Exits(0, "passed   screens", "passed   resume", " 0 failed")
		w.OK("stop", "one")
		w.OK("resume", "one")
		w.Do("one", "@say again").Exits(0, "again")

		w.addTask()
		w.Run("task", "run", "--agent", "rust", "--no-gate", "--permissions", "auto").Exits(0, "1 merged")
	})
}
