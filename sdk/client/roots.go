package client

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mam.local/mam/sdk"
)

// The variables that come from the host, whatever the environment holds.
const (
	varUID        = "UID"
	varSystemTemp = "SYSTEM_TEMP"
)

const namePattern = `[A-Za-z_][A-Za-z0-9_]*`

var reference = regexp.MustCompile(`\$\{(` + namePattern + `)\}`)

// Variables names, in order, the environment variables that move an agent's data.
func Variables(d sdk.Description) []string {
	names := slices.Clone(d.Variables)
	for _, root := range d.Roots {
		for _, template := range root.Templates {
			for _, match := range reference.FindAllStringSubmatch(template, -1) {
				names = append(names, match[1])
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == varUID || name == varSystemTemp
	})
}

// Vars returns the values of those [Variables] that environ sets. One that
// begins a template is a path, and if relative is resolved against folder, so
// that it means the same from anywhere.
func Vars(d sdk.Description, environ []string, folder string) map[string]string {
	names := Variables(d)
	vars := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains(names, name) {
			continue
		}
		if value != "" && !filepath.IsAbs(value) && beginsTemplate(d, name) {
			value = filepath.Join(folder, value)
		}
		vars[name] = value
	}
	return vars
}

func beginsTemplate(d sdk.Description, name string) bool {
	return slices.ContainsFunc(d.Roots, func(root sdk.Root) bool {
		return slices.ContainsFunc(root.Templates, func(t string) bool { return strings.HasPrefix(t, "${"+name+"}") })
	})
}

// Resolve returns the physical path of each root that has a winning template.
// The vars are as [Vars] returns them, and an empty systemTemp means /tmp. It
// refuses a root that holds the whole home folder.
func Resolve(d sdk.Description, vars map[string]string, systemTemp string) (map[sdk.RootName]string, error) {
	lookup := func(name string) string {
		switch name {
		case varUID:
			return strconv.Itoa(os.Getuid())
		case varSystemTemp:
			return cmp.Or(systemTemp, "/tmp")
		default:
			return vars[name]
		}
	}
	roots := map[sdk.RootName]string{}
	for _, root := range d.Roots {
		path, template := expand(root.Templates, lookup)
		if template == "" {
			continue
		}
		path, err := grantable(path, vars["HOME"])
		if err != nil {
			return nil, fmt.Errorf("plugin %s: root %s, from %s: %w", d.Name, root.Name, template, err)
		}
		roots[root.Name] = path
	}
	return roots, nil
}

// expand returns the first template whose variables all have values, and its expansion.
func expand(templates []string, lookup func(string) string) (path, winner string) {
	for _, template := range templates {
		complete := true
		path := reference.ReplaceAllStringFunc(template, func(ref string) string {
			value := lookup(ref[2 : len(ref)-1])
			complete = complete && value != ""
			return value
		})
		if complete {
			return path, template
		}
	}
	return "", ""
}

func grantable(path, agentHome string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not an absolute path", path)
	}
	path, err := physical(path)
	if err != nil {
		return "", err
	}
	ownHome, _ := os.UserHomeDir()
	for _, home := range []string{"/", agentHome, ownHome} {
		if filepath.IsAbs(home) && holds(path, home) {
			return "", fmt.Errorf("%s would open the whole home folder to the plugin: "+
				"give the agent a folder of its own", path)
		}
	}
	return path, nil
}

// holds also compares the files, since macOS has many spellings for one folder.
func holds(root, home string) bool {
	if resolved, err := physical(home); err == nil {
		home = resolved
	}
	rootInfo, _ := os.Stat(root)
	for dir := filepath.Clean(home); ; dir = filepath.Dir(dir) {
		if info, _ := os.Stat(dir); dir == root || os.SameFile(info, rootInfo) {
			return true
		}
		if dir == "/" {
			return false
		}
	}
}

// physical resolves the links in an absolute path as far as it can be seen,
// including a link whose target does not exist yet.
func physical(path string) (string, error) {
	const maxLinks = 40
	return follow(path, maxLinks)
}

func follow(path string, links int) (string, error) {
	if links == 0 {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR) {
		return resolved, err
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	dir, err = follow(dir, links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	if !filepath.IsAbs(target) {
		target = dir + "/" + target
	}
	return follow(target, links-1)
}
