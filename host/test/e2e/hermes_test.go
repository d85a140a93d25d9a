//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

// useHermes gives Hermes, and each of these profiles, a config that reaches the scripted model and installs nothing.
func (w *world) useHermes(profiles ...string) {
	homes := []string{w.Mkdir(w.Home, ".hermes")}
	for _, name := range profiles {
		homes = append(homes, w.Mkdir(homes[0], "profiles", name))
	}
	for _, home := range homes {
		w.Write(filepath.Join(home, "config.yaml"),
			"model: {provider: custom, base_url: '"+w.model.URL+"/v1', default: scripted}\n"+`
approvals: {mode: manual}
security: {tirith_enabled: false, allow_lazy_installs: false}
model_catalog: {enabled: false}
`)
		// Its check for updates runs on a thread that reads the environment while the main one sets
		// variables, which can crash it.
		w.Write(filepath.Join(home, ".update_check"),
			fmt.Sprintf(`{"ts": %d, "behind": 0, "ver": "0.19.0"}`, time.Now().Unix()))
	}
}

func TestHermesLifecycle(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useHermes()
		testLifecycle(t, w, "hermes")
	})
}

func TestHermesReportsUnaskedAndIsFollowedThroughNew(t *testing.T) {
	w := onTmux(t)
	w.useHermes()
	w.OK("create", "one", "--agent", "hermes")
	w.Do("one", "@say first").Exits(0, "first")
	first := w.Session("one").ConversationID
	w.AwaitState("one", sdk.StateIdle)
	w.Enter("one", "/new now")
	w.Await("another conversation", func() bool { return w.Session("one").ConversationID != first })
	second := w.Session("one").ConversationID
	w.Do("one", "@say second").Exits(0, "second")
	w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, string(first), string(second))
	w.Run("conversation", "verify", string(second), "--agent", "hermes").Exits(1)
}

// freezeAfterInterrupt makes Hermes always lose a race that it seldom loses by itself. After an interrupt one thread
// discards the input and clears the screen, while the thread that draws has just seen input and goes on to wait for it.
const freezeAfterInterrupt = `import os, termios, threading

discard = termios.tcflush

def discard_under_the_reader(*args):
    from prompt_toolkit.application import get_app_or_none
    discard(*args)
    if app := get_app_or_none():
        reading = threading.Event()
        def read():
            reading.set()
            open(__file__ + ".froze", "w").close()
            os.read(0, 1024)
        app.loop.call_soon_threadsafe(read)
        reading.wait()

termios.tcflush = discard_under_the_reader
`

func TestAHermesThatFreezesAfterACancelIsWoken(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.useHermes()
		fault := w.Write(filepath.Join(w.Dir, "python", "sitecustomize.py"), freezeAfterInterrupt)
		w.World = w.With("PYTHONPATH=" + filepath.Dir(fault))
		w.OK("create", "one", "--agent", "hermes", "--permissions", "auto")
		w.cancelLetsTheNextJobIn()
		if _, err := os.Stat(fault + ".froze"); err != nil {
			t.Errorf("Hermes never froze: %v", err)
		}
	})
}

func TestHermesKeepsItsProfileWhenAnotherBecomesActive(t *testing.T) {
	w := onTmux(t)
	w.useHermes("coder", "writer")
	active := filepath.Join(w.Home, ".hermes", "active_profile")
	w.Write(active, "coder\n")
	w.OK("create", "one", "--agent", "hermes", "--", "chat", "--max-turns", "20")
	w.Do("one", "@say first").Exits(0, "first")
	id := string(w.Session("one").ConversationID)
	w.OK("stop", "one")
	w.Write(active, "writer\n")
	w.Run("resume", "one").Exits(0, id)
	w.AwaitScreen("one", "coder ❯")
	w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, id)
	w.Run("conversation", "verify", id, "--agent", "hermes").Exits(1)
}
