package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func TestAutoAddsWhatTestsNeedUnlessTheUserHasChosen(t *testing.T) {
	const (
		network = "--config=sandbox_workspace_write.network_access=true --config=features.network_proxy={enabled=true,"
		cache   = `GOCACHE="/w/.mam/cache/go-build"`
		shell   = "allow_login_shell=false"
		open    = "[sandbox_workspace_write]\nnetwork_access = true\n"
	)
	for _, c := range []struct {
		config, args, dropped string
	}{
		{},
		{config: "not = [toml"},
		{config: "[sandbox_workspace_write]\nnetwork_access = false\nwritable_roots = ['/x']"},
		{config: open, args: "-c sandbox_workspace_write.network_access=false"},
		{args: "-sworkspace-write"},
		{config: open, dropped: network},
		{args: "-p open", dropped: network},
		{args: "-csandbox_workspace_write.network_access=true", dropped: network},
		{args: "--disable network_proxy", dropped: network},
		{args: "--config=features.network_proxy=false", dropped: network},
		{config: "[features.network_proxy.domains]\n'*' = 'allow'", dropped: network},
		{config: "[shell_environment_policy.set]\nGOCACHE = '/mine'", dropped: cache},
		{config: "allow_login_shell = true", dropped: shell},
		{args: "--yolo", dropped: network + cache},
		{args: "-s read-only", dropped: network + cache},
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"config.toml": c.config, "open.config.toml": open} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		home := sdk.Home{Roots: map[sdk.RootName]string{homeRoot: dir}}
		req := sdk.LaunchRequest{Permissions: sdk.PermissionsAuto, Mailboxes: "/w/.mam/jobs"}
		req.Args = strings.Fields(c.args)
		args := strings.Join(must(Adapter{}.Launch(t.Context(), home, req)).Args, " ")
		for _, setting := range []string{network, cache, shell} {
			if strings.Contains(args, setting) == strings.Contains(c.dropped, setting) {
				t.Errorf("%+v: wrong about %s in %s", c, setting, args)
			}
		}
	}
}
