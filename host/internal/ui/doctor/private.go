package doctor

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/text"
)

// private is what a report must not show, each with what stands in its place.
type private struct{ paths, names map[string]string }

// everyones are the folders that say nothing about a user.
var everyones = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin", "/tmp"}

func privateTo(environ config.Environ) private {
	p := private{paths: map[string]string{}, names: map[string]string{}}
	for _, folder := range filepath.SplitList(environ.Get("PATH")) {
		p.addPath(folder, "<path>")
	}
	p.addPath(environ.Get("HOME"), "<home>")
	p.names[environ.Get("USER")], p.names[environ.Get("LOGNAME")] = "<user>", "<user>"
	if me, err := user.Current(); err == nil {
		p.addPath(me.HomeDir, "<home>")
		p.names[me.Username] = "<user>"
	}
	host, _ := os.Hostname()
	short, _, _ := strings.Cut(host, ".")
	p.names[host], p.names[short] = "<host>", "<host>"
	delete(p.names, "")
	return p
}

// addPath hides a folder under both its spellings.
func (p private) addPath(folder, mask string) {
	physical, _ := filepath.EvalSymlinks(folder)
	for _, path := range []string{filepath.Clean(folder), physical} {
		if filepath.IsAbs(path) && path != "/" && !slices.Contains(everyones, path) {
			p.paths[path] = mask
		}
	}
}

func (p private) hide(checks []Check) []Check {
	for i, c := range checks {
		checks[i].Detail = p.mask(text.Clean(c.Detail))
	}
	return checks
}

// mask takes the longest first, since one may hold another. Of a path it keeps only the last name.
func (p private) mask(s string) string {
	for _, path := range longestFirst(p.paths) {
		s = strings.ReplaceAll(s, path, p.paths[path])
	}
	s = belowHome.ReplaceAllString(s, "$1/…/")
	for _, name := range longestFirst(p.names) {
		word := regexp.MustCompile(`(?i)(^|[^\pL\pN<])` + regexp.QuoteMeta(name) + `($|[^\pL\pN>])`)
		// Twice, since two occurrences may share the one character between them.
		for range 2 {
			s = word.ReplaceAllString(s, "${1}"+p.names[name]+"${2}")
		}
	}
	return s
}

// belowHome matches the folders of a path in the home, which are named for the user's projects.
var belowHome = regexp.MustCompile(`(<home>)/\S+/`)

func longestFirst(masks map[string]string) []string {
	return slices.SortedFunc(maps.Keys(masks), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// lastLines returns the end of a program's words. It cuts between lines, since half a path could not be masked.
func lastLines(words string) string {
	const most = 6
	lines := strings.Split(strings.TrimSpace(words), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
