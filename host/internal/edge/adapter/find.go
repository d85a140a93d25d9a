package adapter

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"mam.local/mam/sdk/client"
)

// Plugin is an adapter's program.
type Plugin struct {
	Name, Path string
	// Release is nil for a shipped plugin: one that simply lies in one of the pool's folders.
	Release *Release
	// damage is why its record cannot be read. No other version stands in unasked.
	damage error
}

// A name has no dot, so a backup or a download beside a plugin is not one.
var pluginName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// ValidName reports whether a plugin can have this name.
func ValidName(name string) bool { return pluginName.MatchString(name) }

// Plugins lists the plugins by name. Of two with one name the installed one wins, and then the earlier folder's.
func (p *Pool) Plugins() []Plugin {
	var names []string
	installed, _ := os.ReadDir(string(p.Store())) // A missing folder holds none.
	for _, entry := range installed {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for _, dir := range p.dirs() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name, ok := strings.CutPrefix(entry.Name(), client.Prefix); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var plugins []Plugin
	for _, name := range slices.Compact(names) {
		if plugin, ok := p.lookup(name); ok {
			plugins = append(plugins, plugin)
		}
	}
	return plugins
}

// Find returns the named plugin, or an error that lists those that exist.
func (p *Pool) Find(name string) (Plugin, error) {
	if plugin, ok := p.lookup(name); ok {
		return plugin, nil
	}
	var names []string
	for _, plugin := range p.Plugins() {
		names = append(names, plugin.Name)
	}
	if len(names) == 0 {
		return Plugin{}, fmt.Errorf("no plugin named %q, nor any other: put an executable %s<name> in %s",
			name, client.Prefix, strings.Join(p.options.Dirs, " or "))
	}
	return Plugin{}, fmt.Errorf("no plugin named %q: choose from %s", name, strings.Join(names, ", "))
}

func (p *Pool) lookup(name string) (Plugin, bool) {
	store := p.Store()
	switch record, err := store.Read(name); {
	case err != nil:
		return Plugin{Name: name, Path: store.Folder(name), damage: err}, true
	case record.Current != nil:
		return store.Plugin(name, record.Current), true
	}
	return p.Shipped(name)
}

// Shipped returns the plugin that runs when none of that name is installed.
func (p *Pool) Shipped(name string) (Plugin, bool) {
	if !ValidName(name) {
		return Plugin{}, false
	}
	path, ok := findExecutable(p.dirs(), client.Prefix+name)
	return Plugin{Name: name, Path: path}, ok
}

// dirs are the folders that hold shipped plugins now.
func (p *Pool) dirs() []string {
	file, err := filepath.EvalSymlinks(p.options.Program)
	if err != nil || !filepath.IsAbs(file) {
		return p.options.Dirs
	}
	return append(slices.Clip(p.options.Dirs), filepath.Dir(file))
}

// findExecutable skips relative folders, which would let a workspace supply the program.
func findExecutable(dirs []string, name string) (string, bool) {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil {
			return path, true
		}
	}
	return "", false
}
