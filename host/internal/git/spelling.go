package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// spelled returns a physical path as its folders are named on disk. A Mac's disk takes
// a name in any letter case and in either Unicode form, and each would be a workspace.
func spelled(path string) string {
	if path == filepath.Dir(path) {
		return path
	}
	parent, name := spelled(filepath.Dir(path)), filepath.Base(path)
	path = filepath.Join(parent, name)
	isThis := func(other string) bool { return alike(filepath.Join(parent, other), path) }
	// Listing a folder can be slow, so it is done only where a second spelling works.
	respelled := []string{flipCase(name), norm.NFC.String(name), norm.NFD.String(name)}
	if !slices.ContainsFunc(respelled, func(other string) bool { return other != name && isThis(other) }) {
		return path
	}
	entries, _ := os.ReadDir(parent) // one that cannot be listed keeps the caller's spelling
	for _, entry := range entries {
		if isThis(entry.Name()) {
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

// alike reports whether two paths are spellings of one, and lead to the same file.
func alike(a, b string) bool {
	if !strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) {
		return false
	}
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
