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

// export sets a variable for commands. Unlike one that Codex inherits, it outlasts a policy that passes on less.
func (s userSettings) export(name, value string) []string {
	if _, chosen := s.Shell.Set[name]; chosen {
		return nil
	}
	return []string{"shell_environment_policy.set." + name + "=" + quote(value)}
}

// caches serve the tools that will not run without one to write in. The user's own stay
// read-only: what a sandboxed command put there, their next build outside the sandbox would run.
func (s userSettings) caches(req sdk.LaunchRequest) []string {
	settings := s.export("GOCACHE", filepath.Join(filepath.Dir(req.Mailboxes), "cache", "go-build"))
	if _, chosen := s.Shell.Set["UV_CACHE_DIR"]; chosen {
		return settings
	}
	// uv's gets no place in the folder: it holds a .git, for which mam would keep a worktree.
	return append(settings, s.export("UV_NO_CACHE", "1")...)
}

// choosesNetwork reports whether loopback would take a network away, or open the hosts of rules that are switched off.
func (s userSettings) choosesNetwork() bool {
	_, hasRules := s.Features.Proxy.(map[string]any)
	return s.Sandbox.Network || hasRules || s.proxyFlag
}

// noProxy is read by bash or zsh before each command. Codex kills a command that asks its proxy for any
// host, be it only for an update check, and no setting keeps the proxy's variables from a command.
// Without them a request just fails, as it does with the network off.
const noProxy = `unset BASH_ENV ZDOTDIR
unset $(env | sed -En 's/^([A-Za-z_]*_(PROXY|proxy))=.*/\1/p') HTTP_PROXY
`

// loopback turns the network on behind a proxy that allows no host, which leaves commands loopback and
// nothing else. On Linux it is one of their own. With the network off, the sandbox refuses every socket.
func (s userSettings) loopback(req sdk.LaunchRequest) (settings []string, files map[string]string) {
	settings = append(
		// For a shell that reads no such file, this is the request that would come most often.
		s.export("npm_config_update_notifier", "false"),
		"sandbox_workspace_write.network_access=true",
		"features.network_proxy={enabled=true,allow_local_binding=true}",
	)
	if req.FilesFolder == "" {
		return settings, nil
	}
	// bash expands its variable as if in double quotes.
	startUp := strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`", `"`, `\"`).Replace(req.FilesFolder) + "/.zshenv"
	settings = slices.Concat(settings, s.export("BASH_ENV", startUp), s.export("ZDOTDIR", req.FilesFolder))
	return settings, map[string]string{".zshenv": noProxy}
}

// configLayers returns the user's config, their profile and their flags, each of which lies over the one before.
func configLayers(home sdk.Home, given flags) []string {
	var layers []string
	if dir := home.Roots[homeRoot]; dir != "" {
		layers = append(layers, readConfig(filepath.Join(dir, string(configRoot))))
		for _, profile := range given["--profile"] {
			layers = append(layers, readConfig(filepath.Join(dir, profile+".config.toml")))
		}
	}
	return append(layers, given["--config"]...)
}

// usersSettings counts for nothing what cannot be read or parsed: Codex says what is wrong with it,
// or the sandbox stays narrow.
func usersSettings(home sdk.Home, given flags) userSettings {
	var own userSettings
	for _, layer := range configLayers(home, given) {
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
