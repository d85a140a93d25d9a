package adapter

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// described is a description, and the state of the binary that gave it.
type described struct {
	Fingerprint string
	Description sdk.Description
}

// layout joins the fingerprint, so that a host that knows more fields asks again.
var layout = fmt.Sprintf("%+v", sdk.Description{Roots: []sdk.Root{{}}, Options: []sdk.Option{{}}})

// Describe returns a plugin's description. It starts a process only when the
// binary has changed since any command last asked.
func (p *Pool) Describe(ctx context.Context, name string) (sdk.Description, error) {
	_, d, err := p.current(ctx, name)
	return d, err
}

// current finds and describes a plugin, and looks again if its release was removed in between.
func (p *Pool) current(ctx context.Context, name string) (Plugin, sdk.Description, error) {
	plugin, err := p.Find(name)
	if err != nil {
		return Plugin{}, sdk.Description{}, err
	}
	d, err := p.describe(ctx, plugin)
	if err != nil {
		if next, ok := p.lookup(name); ok && next.Path != plugin.Path {
			plugin = next
			d, err = p.describe(ctx, plugin)
		}
	}
	return plugin, d, err
}

// Probe checks a plugin's sums and launches it, trusting no cache. It need not be one that the pool finds.
func (p *Pool) Probe(ctx context.Context, plugin Plugin) (sdk.Description, sandbox.Level, error) {
	if err := plugin.CheckSums(); err != nil {
		return sdk.Description{}, sandbox.Level{}, err
	}
	c, done := p.borrow(plugin)
	defer done()
	d, err := c.Describe(ctx)
	if err != nil {
		return sdk.Description{}, sandbox.Level{}, err
	}
	if plugin.Release != nil {
		if more := Beyond(Claims(d), plugin.Release.Claims); len(more) > 0 {
			unasked := fmt.Errorf("it now says that it %s %s, which you have not allowed", more[0].Kind, more[0].What)
			return sdk.Description{}, sandbox.Level{}, plugin.unusable(unasked)
		}
	}
	level, err := c.Level(ctx)
	return d, level, err
}

// fingerprint changes with any of a plugin's files, and with their pins.
func (p Plugin) fingerprint() (string, error) {
	if p.damage != nil {
		return "", p.damage
	}
	sums := map[string]string{filepath.Base(p.Path): ""}
	if p.Release != nil {
		sums = p.Release.Sums
	}
	whole := layout
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		part, err := client.Fingerprint(filepath.Join(filepath.Dir(p.Path), name))
		if err != nil {
			return "", p.unusable(err)
		}
		whole += " " + part + " " + sums[name]
	}
	return whole, nil
}

// Markers returns the markers of all plugins, sorted. A broken plugin is skipped.
func (p *Pool) Markers(ctx context.Context) []string {
	plugins := p.Plugins()
	lists := make([][]string, len(plugins))
	var asking sync.WaitGroup
	for i, plugin := range plugins {
		asking.Go(func() {
			d, err := p.describe(ctx, plugin)
			if err != nil {
				p.options.Log.Warn("skipping a plugin's markers", "error", err)
			}
			lists[i] = d.Markers
		})
	}
	asking.Wait()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// describe also enforces the pin: only files that have passed a probe get an entry.
func (p *Pool) describe(ctx context.Context, plugin Plugin) (sdk.Description, error) {
	// Taken first: if the binary changes meanwhile, the entry matches nothing.
	fingerprint, err := plugin.fingerprint()
	if err != nil {
		return sdk.Description{}, err
	}

	p.mu.Lock()
	entry := p.descriptions[plugin.Path]
	p.mu.Unlock()
	if entry.Fingerprint != fingerprint {
		entry = p.load(plugin)
	}
	if entry.Fingerprint != fingerprint {
		d, _, err := p.Probe(ctx, plugin)
		if err != nil {
			return sdk.Description{}, err
		}
		entry = described{Fingerprint: fingerprint, Description: d}
		if err := p.store(plugin, entry); err != nil {
			p.options.Log.Warn("cannot cache a plugin's description", "plugin", plugin.Name, "error", err)
		}
	}
	p.mu.Lock()
	p.descriptions[plugin.Path] = entry
	p.mu.Unlock()
	return entry.Description, nil
}

func (p *Pool) cacheFile(plugin Plugin) string {
	key := plugin.Path
	if plugin.Release != nil {
		key = p.Store().Folder(plugin.Name) // so that upgrades leave no files behind
	}
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(p.options.CacheDir, fmt.Sprintf("%s-%x.json", plugin.Name, sum[:8]))
}

// load returns an empty entry for one that is missing or damaged.
func (p *Pool) load(plugin Plugin) described {
	if p.options.CacheDir == "" {
		return described{}
	}
	var entry described
	data, err := os.ReadFile(p.cacheFile(plugin))
	if err != nil || json.Unmarshal(data, &entry) != nil {
		return described{}
	}
	return entry
}

func (p *Pool) store(plugin Plugin, entry described) error {
	if p.options.CacheDir == "" {
		return nil
	}
	if err := os.MkdirAll(p.options.CacheDir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(p.options.CacheDir, ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(entry), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), p.cacheFile(plugin))
}
