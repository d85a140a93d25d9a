// Package install puts plugins into the store and takes them out: it fetches one,
// probes it in the sandbox, has the user allow its claims, and switches to it.
package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk/client"
)

// Installer changes the installed plugins for one caller.
type Installer struct {
	Plugins *adapter.Pool
	Config  config.Config
	Environ []string
	// Consent asks the user to allow a change. Its error leaves everything as it was.
	Consent func(context.Context, Change) error
	// Say tells of a step that may be slow.
	Say func(format string, args ...any)
}

// Request names what to install.
type Request struct {
	// Name, if set, is the plugin that the source must hold.
	Name string
	// Source is a binary, an archive or a git repository. Empty means the one recorded for Name.
	Source string
	// SHA256, if set, is the sum of the source file, or of the binary that a repository builds.
	SHA256 string
}

// Change is a switch from one version of a plugin to another.
type Change struct {
	Name string `json:"name"`
	// Changed is false when that very version was running already.
	Changed bool `json:"changed"`
	// Version is empty when no plugin is left, and Previous when there was none.
	Version  string `json:"version"`
	Previous string `json:"previous_version"`
	// Installed is false when the shipped plugin runs now, or none.
	Installed bool   `json:"installed"`
	Source    string `json:"source,omitempty"`
	SHA256    string `json:"sha256,omitempty"`
	Sandbox   string `json:"sandbox,omitempty"`
	// Claims are all that the new version asks for, and Grown those that the old one did not.
	Claims []adapter.Claim `json:"claims,omitempty"`
	Grown  []adapter.Claim `json:"new_claims,omitempty"`
}

// Install always asks first. It may replace a plugin of the same name.
func (in Installer) Install(ctx context.Context, req Request) (Change, error) {
	return in.put(ctx, req, false)
}

// Upgrade replaces an installed or shipped plugin, and asks only if the new version claims more.
func (in Installer) Upgrade(ctx context.Context, req Request) (Change, error) {
	if req.Name != "" {
		if _, err := in.Plugins.Find(req.Name); err != nil {
			return Change{}, err
		}
	}
	if req.Source == "" {
		record, err := in.Plugins.Store().Read(req.Name)
		if err != nil {
			return Change{}, err
		}
		if record.Current == nil {
			return Change{}, fmt.Errorf("plugin %s is the shipped one, which has no recorded source: "+
				"run `mam plugin upgrade %[1]s SOURCE`", req.Name)
		}
		req.Source = record.Current.Source
	}
	return in.put(ctx, req, true)
}

func (in Installer) put(ctx context.Context, req Request, upgrade bool) (Change, error) {
	stage, done, err := in.stage(ctx)
	if err != nil {
		return Change{}, err
	}
	defer done()
	folder := filepath.Join(stage, "release")
	release, change, err := in.prepare(ctx, req, stage, folder)
	if err != nil {
		return Change{}, err
	}
	old, err := in.Plugins.Find(change.Name)
	if err != nil && upgrade {
		return Change{}, fmt.Errorf("there is no plugin %s to upgrade: use `mam plugin install`", change.Name)
	}
	was, _ := in.Plugins.Store().Read(change.Name) // Installing is how a damaged record is mended.
	in.compare(ctx, &change)
	now := adapter.Record{Current: release, Previous: was.Current}
	if was.Current != nil {
		switch {
		case old.CheckSums() != nil: // Nobody could roll back to it.
			now.Previous = was.Previous
		case maps.Equal(was.Current.Sums, release.Sums) && len(change.Grown) == 0:
			if was.Current.Source == release.Source {
				return change, nil
			}
			moved := *was.Current
			moved.Source = release.Source
			return change, in.commit(ctx, change.Name, was, adapter.Record{Current: &moved, Previous: was.Previous}, "")
		}
	}
	change.Changed = true
	if !upgrade || len(change.Grown) > 0 {
		if err := in.Consent(ctx, change); err != nil {
			return Change{}, err
		}
	}
	return change, in.commit(ctx, change.Name, was, now, folder)
}

// prepare fetches and probes a plugin, and leaves in folder exactly the files to keep.
func (in Installer) prepare(ctx context.Context, req Request, stage, folder string) (*adapter.Release, Change, error) {
	plugin, source, err := in.fetch(ctx, req, stage)
	if err != nil {
		return nil, Change{}, err
	}
	d, level, err := in.Plugins.Probe(ctx, plugin)
	if err == nil {
		err = in.checkRoots(d)
	}
	if err != nil {
		return nil, Change{}, fmt.Errorf("%s was not installed: %w", source, err)
	}
	release := &adapter.Release{
		Folder: filepath.Base(stage)[len(stagePrefix):], Version: d.Version, Source: source,
		Installed: time.Now().UTC(), Sums: map[string]string{}, Claims: adapter.Claims(d),
	}
	fetched, binary := filepath.Dir(plugin.Path), client.Prefix+plugin.Name
	files := []string{binary}
	info, err := os.Lstat(filepath.Join(fetched, d.Executable))
	if err == nil && info.Mode().IsRegular() && d.Executable != binary {
		files = append(files, d.Executable)
		release.Claims = append(release.Claims, adapter.Claim{Kind: adapter.Brings, What: d.Executable})
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, Change{}, err
	}
	for _, name := range files {
		path := filepath.Join(folder, name)
		if err := os.Rename(filepath.Join(fetched, name), path); err != nil {
			return nil, Change{}, err
		}
		release.Sums[name], err = adapter.Sum(path)
		if err != nil {
			return nil, Change{}, err
		}
	}
	change := changeTo(plugin.Name, release)
	change.Sandbox = level.String()
	return release, change, nil
}

func changeTo(name string, r *adapter.Release) Change {
	return Change{
		Name: name, Version: r.Version, Installed: true, Source: r.Source, SHA256: r.Sums[client.Prefix+name],
		Claims: r.Claims,
	}
}

// compare sets a change against the version that runs now. One that cannot say what it claims has been allowed nothing.
func (in Installer) compare(ctx context.Context, change *Change) {
	var allowed []adapter.Claim
	if old, err := in.Plugins.Find(change.Name); err == nil && old.Release != nil {
		change.Previous, allowed = old.Release.Version, old.Release.Claims
	} else if err == nil {
		change.Previous, allowed, _ = in.shipped(ctx, old)
	}
	change.Grown = adapter.Beyond(change.Claims, allowed)
}

func (in Installer) shipped(
	ctx context.Context, plugin adapter.Plugin,
) (version string, claims []adapter.Claim, err error) {
	d, _, err := in.Plugins.Probe(ctx, plugin)
	if err != nil {
		return "", nil, err
	}
	claims = adapter.Claims(d)
	// Only a program named as mam's own was shipped with it: in a folder such as ~/.local/bin, others lie by chance.
	_, err = os.Stat(filepath.Join(filepath.Dir(plugin.Path), d.Executable))
	if err == nil && strings.HasPrefix(d.Executable, "mam-") {
		claims = append(claims, adapter.Claim{Kind: adapter.Brings, What: d.Executable})
	}
	return d.Version, claims, nil
}
