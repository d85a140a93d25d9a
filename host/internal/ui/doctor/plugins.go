package doctor

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sandbox"
)

// Plugin is an adapter as a real launch showed it.
type Plugin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Path    string `json:"path"`
	// Installed is false for a shipped plugin, which has no source and no pinned checksum.
	Installed    bool             `json:"installed"`
	Source       string           `json:"source,omitempty"`
	SHA256       string           `json:"sha256,omitempty"`
	Capabilities []sdk.Capability `json:"capabilities"`
	Executable   string           `json:"executable"`
	// TestedVersion is the agent's, if the adapter names one.
	TestedVersion string `json:"tested_version,omitempty"`
	// ExecutablePath is empty when the agent is not installed.
	ExecutablePath string        `json:"executable_path"`
	Sandbox        string        `json:"sandbox"`
	SandboxLevel   sandbox.Level `json:"sandbox_level"`
	Error          string        `json:"error,omitempty"`
}

// Agent says where the agent is installed.
func (p Plugin) Agent() string {
	if slices.Contains(p.Capabilities, sdk.NeedsCommand) {
		return "(from your config)"
	}
	if p.ExecutablePath == "" && p.Executable != "" {
		return p.Executable + " is not on PATH"
	}
	return p.ExecutablePath
}

// Origin says how the plugin got here.
func (p Plugin) Origin() string {
	if p.Installed {
		return "installed"
	}
	return "shipped"
}

// Plugins launches every adapter.
func Plugins(ctx context.Context, pool *adapter.Pool, environ []string) []Plugin {
	installed := pool.Plugins()
	plugins := make([]Plugin, len(installed))
	var wg sync.WaitGroup
	for i, found := range installed {
		wg.Go(func() {
			plugins[i] = Plugin{Name: found.Name, Path: found.Path, Capabilities: []sdk.Capability{}}
			if r := found.Release; r != nil {
				p := &plugins[i]
				p.Installed = true
				p.Version = r.Version
				p.Source = r.Source
				p.SHA256 = r.Sums[filepath.Base(found.Path)]
			}
			if err := plugins[i].probe(ctx, pool, environ); err != nil {
				plugins[i].Error = err.Error()
			}
		})
	}
	wg.Wait()
	return plugins
}

func (p *Plugin) probe(ctx context.Context, pool *adapter.Pool, environ []string) error {
	d, err := pool.Describe(ctx, p.Name)
	if err != nil {
		return err
	}
	p.Version = d.Version
	p.Executable = d.Executable
	p.TestedVersion = d.TestedVersion
	p.Capabilities = append(p.Capabilities, d.Capabilities...)
	p.SandboxLevel, err = pool.Level(ctx, p.Name)
	if err != nil {
		return err
	}
	p.Sandbox = p.SandboxLevel.String()
	agent, err := pool.Open(ctx, adapter.Target{Plugin: p.Name, Vars: adapter.Vars(d, environ, "/")})
	if err == nil {
		p.ExecutablePath, _ = agent.Executable(environ)
	}
	return err
}
