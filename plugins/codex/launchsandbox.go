package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// configRoot is the user's config file, which people link into a repository of dotfiles.
const configRoot sdk.RootName = "config.toml"

// userSettings are those of the user's that mam's would otherwise replace. Each
// method returns settings that a project's tests need, unless the user has chosen for themselves.
type userSettings struct {
	LoginShell *bool `toml:"allow_login_shell"`
	Sandbox    struct {
		Network bool `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`
	Features struct {
		// Proxy is a switch, or a table of rules.
		Proxy any `toml:"network_proxy"`
	} `toml:"features"`
	Shell struct {
		Set map[string]string `toml:"set"`
	} `toml:"shell_environment_policy"`
	proxyFlag bool
}

// shell keeps the caller's PATH, with their toolchains and virtual environment. Debian's login shell would replace it.
func (s userSettings) shell() []string {
	if s.LoginShell != nil {
		return nil
	}
	return []string{"allow_login_shell=false"}
}

// caches moves those without which a tool will not run to beside the mailboxes. The user's own stay
// read-only: what a sandboxed command put there, their next build outside the sandbox would run.
func (s userSettings) caches(req sdk.LaunchRequest) []string {
	var settings []string
	for _, cache := range []struct{ variable, folder string }{{"GOCACHE", "go-build"}, {"UV_CACHE_DIR", "uv"}} {
		if _, chosen := s.Shell.Set[cache.variable]; !chosen {
			// Unlike an inherited variable, this outlasts a policy that inherits less.
			folder := filepath.Join(filepath.Dir(req.Mailboxes), "cache", cache.folder)
			settings = append(settings, "shell_environment_policy.set."+cache.variable+"="+quote(folder))
		}
	}
	return settings
}

// loopback turns the network on behind a proxy that allows no host, which leaves commands loopback and
// nothing else. On Linux it is one of their own. With the network off, the sandbox refuses every socket.
func (s userSettings) loopback() []string {
	// These would take the user's network away, or open the hosts of rules that they have switched off.
	_, hasRules := s.Features.Proxy.(map[string]any)
	if s.Sandbox.Network || hasRules || s.proxyFlag {
		return nil
	}
	return []string{
		"sandbox_workspace_write.network_access=true",
		"features.network_proxy={enabled=true,allow_local_binding=true}",
	}
}

// usersSettings reads the user's config, their profile and their flags, each over the one before.
// What cannot be read or parsed counts for nothing: Codex says what is wrong with it, or the sandbox stays narrow.
func usersSettings(home sdk.Home, given flags) userSettings {
	var layers []string
	if dir := home.Roots[homeRoot]; dir != "" {
		layers = append(layers, readConfig(filepath.Join(dir, string(configRoot))))
		for _, profile := range given["--profile"] {
			layers = append(layers, readConfig(filepath.Join(dir, profile+".config.toml")))
		}
	}
	var own userSettings
	for _, layer := range append(layers, given["--config"]...) {
		_ = toml.Unmarshal([]byte(layer), &own)
	}
	// Without its proxy, mam's setting would open the whole network.
	own.proxyFlag = slices.Contains(given["--disable"], "network_proxy") ||
		slices.ContainsFunc(given["--config"], func(s string) bool { return strings.Contains(s, "network_proxy") })
	return own
}

func readConfig(path string) string {
	var text strings.Builder
	_ = record.Forward(path, func(line []byte) bool {
		text.Write(line)
		text.WriteByte('\n')
		return true
	})
	return text.String()
}
