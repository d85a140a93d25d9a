//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
)

// The tests whose names begin with TestMore are those of `make e2e-more`.

// more gives each of those agents the scripted model,
// and the settings of a user who has logged in and trusts the world.
var more = map[string]func(w *world){
	"grok": func(w *world) {
		w.Write(filepath.Join(w.Home, ".grok/config.toml"), fmt.Sprintf(
			"[models]\ndefault = 'm1'\n[model.m1]\nmodel = 'm1'\nbase_url = '%s/v1'\napi_key = 'dummy'\n", w.model.URL))
		w.World = w.With("XAI_API_KEY=dummy", "GROK_MODELS_BASE_URL="+w.model.URL+"/v1", "GROK_DISABLE_AUTOUPDATER=1")
	},
	"gemini": func(w *world) {
		w.Write(filepath.Join(w.Home, ".gemini/settings.json"), `{
			"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`)
		w.Write(filepath.Join(w.Home, ".gemini/trustedFolders.json"),
			fmt.Sprintf(`{%q: "TRUST_FOLDER", %q: "TRUST_FOLDER"}`, w.Dir, rig.Bin))
		// It cannot work where a path has a double quote.
		w.World = w.In(w.Mkdir(strings.ReplaceAll(w.Folder, `"`, "")))
		// With no model named, it asks another which to use.
		w.World = w.With("GEMINI_API_KEY=dummy", "GEMINI_MODEL=gemini-2.5-pro", "GOOGLE_GEMINI_BASE_URL="+w.model.URL)
	},
	"qwen": func(w *world) {
		// Its own default has a second model judge each command.
		w.Write(filepath.Join(w.Home, ".qwen/settings.json"), `{"tools": {"approvalMode": "default"},
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`)
		w.World = w.With("OPENAI_API_KEY=dummy", "OPENAI_MODEL=m1", "OPENAI_BASE_URL="+w.model.URL+"/v1")
	},
	"copilot": func(w *world) {
		trusted, _ := json.Marshal(map[string][]string{"trustedFolders": {w.Folder}})
		w.Write(filepath.Join(w.Home, ".copilot/config.json"), string(trusted))
		w.World = w.With("COPILOT_OFFLINE=true", "COPILOT_MODEL=m1", "COPILOT_PROVIDER_BASE_URL="+w.model.URL+"/v1")
	},
	"pi": func(w *world) {
		w.Write(filepath.Join(w.Home, ".pi/agent/models.json"), fmt.Sprintf(`{"providers": {"scripted": {
			"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m1"}]}}}`,
			w.model.URL))
		w.Write(filepath.Join(w.Home, ".pi/agent/settings.json"),
			`{"defaultProvider": "scripted", "defaultModel": "m1"}`)
		w.World = w.With("PI_OFFLINE=1")
	},
}

// eachOfMore runs a test on tmux for each of those agents.
func eachOfMore(t *testing.T, test func(t *testing.T, w *world, agent string)) {
	t.Parallel()
	for _, agent := range slices.Sorted(maps.Keys(more)) {
		t.Run(agent, func(t *testing.T) {
			w := onTmux(t)
			w.use(agent)
			test(t, w, agent)
		})
	}
}

func (w *world) use(agent string) {
	w.World = w.With("npm_config_offline=true")
	more[agent](w)
}

func formatOf(agent string) model.Format {
	if agent == "gemini" {
		return model.Gemini
	}
	return model.Chat
}

func TestMoreLifecycles(t *testing.T) {
	t.Parallel()
	for agent := range more {
		t.Run(agent, func(t *testing.T) {
			onEach(t, func(t *testing.T, w *world) {
				w.use(agent)
				testLifecycle(t, w, agent, "NO_COLOR=1")
			})
		})
	}
}

func TestMoreAgentsPassTheDoctorsTrial(t *testing.T) {
	eachOfMore(t, func(t *testing.T, w *world, agent string) {
		// Copilot and gemini ask whether to trust the scratch folder at any other level.
		tried := w.Run("doctor", "--try", "--agent", agent, "--permissions", "full", "--yes").
			Exits(0, "a few tokens", "is no longer", "read every screen", ", version ")
		if strings.Contains(tried.Stdout, "warn") {
			t.Error(tried.Stdout)
		}
	})
}
