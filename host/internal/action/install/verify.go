package install

import (
	"context"

	"mam.local/mam/host/internal/edge/adapter"
)

// Finding is the result of verifying one plugin.
type Finding struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Version string `json:"version"`
	Path    string `json:"path"`
	// SHA256 is the binary's sum now. Only an installed plugin's is pinned.
	SHA256 string `json:"sha256"`
	Pinned bool   `json:"pinned"`
	Error  string `json:"error,omitempty"`
}

// Verify hashes and launches the named plugins, or all, trusting no cache.
func (in Installer) Verify(ctx context.Context, names []string) ([]Finding, error) {
	var plugins []adapter.Plugin
	if len(names) == 0 {
		plugins = in.Plugins.Plugins()
	}
	for _, name := range names {
		plugin, err := in.Plugins.Find(name)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, plugin)
	}
	findings := make([]Finding, len(plugins))
	for i, plugin := range plugins {
		d, _, err := in.Plugins.Probe(ctx, plugin)
		findings[i] = Finding{
			Name: plugin.Name, OK: err == nil, Version: d.Version, Path: plugin.Path, Pinned: plugin.Release != nil,
		}
		if err != nil {
			findings[i].Error = err.Error()
		}
		if sum, err := adapter.Sum(plugin.Path); err == nil {
			findings[i].SHA256 = sum
		}
	}
	return findings, ctx.Err()
}
