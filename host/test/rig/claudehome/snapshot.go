package claudehome

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// Snapshot describes files, folders and links, by path.
type Snapshot map[string]string

// Snapshot describes everything below Dir but mam's own.
func (h Home) Snapshot() Snapshot {
	h.t.Helper()
	all := Snapshot{}
	h.must(filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == h.Dir+"/home/.local" || strings.HasPrefix(entry.Name(), "mam-"):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			content, err := os.ReadFile(path)
			all[path] = "file " + string(content)
			return err
		}
		target, _ := os.Readlink(path)
		all[path] = entry.Type().String() + target
		return nil
	}))
	return all
}

// Without returns a snapshot less some paths and all below them.
func (s Snapshot) Without(gone ...string) Snapshot {
	left := maps.Clone(s)
	for _, top := range gone {
		maps.DeleteFunc(left, func(path, _ string) bool { return strings.HasPrefix(path+"/", top+"/") })
	}
	return left
}

// Differences says how the files now differ from a snapshot, if they do.
func (h Home) Differences(want Snapshot) string {
	h.t.Helper()
	var lines []string
	got := h.Snapshot()
	for path, content := range want {
		if got[path] != content {
			lines = append(lines, "lost or changed: "+path)
		}
	}
	for path := range got {
		if _, wanted := want[path]; !wanted {
			lines = append(lines, "left: "+path)
		}
	}
	return strings.Join(lines, "\n")
}

// Expect fails the test unless the files are as in a snapshot.
func (h Home) Expect(want Snapshot) {
	h.t.Helper()
	if differences := h.Differences(want); differences != "" {
		h.t.Error(differences)
	}
}
