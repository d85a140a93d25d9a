package git

import (
	"os"
	"path/filepath"
	"slices"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/sdk/folders"
)

// spelled returns a physical path as its folders are named on disk. A Mac's disk takes
// a name in any letter case and in either Unicode form, and each would be a workspace.
func spelled(path string) string {
	if path == filepath.Dir(path) {
		return path
	}
	parent, name := spelled(filepath.Dir(path)), filepath.Base(path)
	path = filepath.Join(parent, name)
	isThis := func(other string) bool { return folders.Same(filepath.Join(parent, other), path) }
	// Listing a folder can be slow, so it is done only where a second spelling works.
	respelled := append(folders.Forms(name), flipCase(name))
	if !slices.ContainsFunc(respelled, func(other string) bool { return other != name && isThis(other) }) {
		return path
	}
	entries, _ := os.ReadDir(parent) // one that cannot be listed keeps the caller's spelling
	for _, entry := range entries {
		if entry.IsDir() && isThis(entry.Name()) {
			return filepath.Join(parent, entry.Name())
		}
	}
	return path
}

// flipCase changes the case of a name's first letter that has one.
func flipCase(name string) string {
	for i, r := range name {
		other := unicode.ToUpper(r)
		if other == r {
			other = unicode.ToLower(r)
		}
		if other != r {
			return name[:i] + string(other) + name[i+utf8.RuneLen(r):]
		}
	}
	return name
}
