package install

import (
	"fmt"
	"path/filepath"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
)

// checkRoots refuses a claim on the whole home folder or on mam's own files. It
// tries every template, since one that loses today wins once a variable is unset.
func (in Installer) checkRoots(d sdk.Description) error {
	paths := in.Config.Paths
	vars := adapter.Vars(d, in.Environ, "/")
	for _, root := range d.Roots {
		for _, template := range root.Templates {
			alone := sdk.Description{Name: d.Name, Roots: []sdk.Root{{Name: root.Name, Templates: []string{template}}}}
			resolved, err := client.Resolve(alone, vars, in.Config.SystemTemp)
			if err != nil {
				return err
			}
			path, ok := resolved[root.Name]
			for _, own := range []string{paths.State, paths.Plugins, paths.ConfigFile} {
				own = physical(own)
				if ok && (within(own, path) || within(path, own)) {
					return fmt.Errorf("plugin %s: root %s, from %s, would open mam's own files in %s to the plugin: "+
						"give the agent a folder of its own", d.Name, root.Name, template, own)
				}
			}
		}
	}
	return nil
}

func within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// physical resolves the links in as much of a path as exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(physical(parent), filepath.Base(path))
	}
	return path
}
