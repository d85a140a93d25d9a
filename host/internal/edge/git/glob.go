package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// globs name files and folders from the top of a checkout, in any letter case. ** stands for any number of folders.
type globs [][]string

func parseGlobs(patterns []string) (globs, error) {
	var parsed globs
	for _, pattern := range patterns {
		clean := path.Clean(strings.TrimLeft(pattern, "/"))
		names := strings.Split(strings.ReplaceAll(strings.ToLower(clean), "[!", "[^"), "/")
		malformed := slices.ContainsFunc(names, func(name string) bool {
			_, err := path.Match(name, "")
			return err != nil
		})
		if malformed || pattern == "" || !filepath.IsLocal(clean) {
			return nil, fmt.Errorf("%q is not a path or a glob inside the repository: write one like docs/**/*.md",
				pattern)
		}
		if clean == "." {
			names = nil
		}
		parsed = append(parsed, names)
	}
	return parsed, nil
}

// cover reports whether a path matches one of them, or lies below a match.
func (g globs) cover(file string) bool {
	names := strings.Split(strings.ToLower(file), "/")
	return slices.ContainsFunc(g, func(glob []string) bool { return covers(glob, names) })
}

func covers(glob, names []string) bool {
	switch {
	case len(glob) == 0:
		return true
	case glob[0] == "**":
		return covers(glob[1:], names) || len(names) > 0 && covers(glob, names[1:])
	case len(names) == 0:
		return false
	}
	matches, _ := path.Match(glob[0], names[0]) // parseGlobs has checked it
	return (matches || glob[0] == names[0]) && covers(glob[1:], names[1:])
}

// Touched returns the changed paths that match a glob or lie below a match, in any letter case.
// The digest is the same for the same paths with the same new contents and modes, and empty if there are none.
func (r Repo) Touched(ctx context.Context, from, to Hash, globs []string) (paths []string, digest string, err error) {
	wanted, err := parseGlobs(globs)
	if err != nil || len(wanted) == 0 {
		return nil, "", err
	}
	changes, err := r.git().between(ctx, from, to)
	if err != nil {
		return nil, "", err
	}
	sum := sha256.New()
	for _, c := range changes {
		if wanted.cover(c.path) {
			paths = append(paths, c.path)
			fmt.Fprintf(sum, "%s %s %s\x00", c.newMode, c.new, c.path)
		}
	}
	if len(paths) == 0 {
		return nil, "", nil
	}
	return paths, fmt.Sprintf("%x", sum.Sum(nil)), nil
}
