package git

import (
	"os"
	"path/filepath"

	"mam.local/mam/sdk/folders"
)

// Name returns one name for a file or folder, however its path is spelled. In any checkout of the workspace that is its
// path from the checkout's root. Elsewhere it is absolute.
func (p Place) Name(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	path = spelledEntry(path)
	for at := path; ; at = filepath.Dir(at) {
		if at == p.Workspace || isCheckout(at) && mainCheckout(at) == p.Workspace {
			return filepath.Rel(at, path)
		}
		if at == filepath.Dir(at) {
			return path, nil
		}
	}
}

// spelledEntry is [spelled] for a path that may end in a file.
func spelledEntry(path string) string {
	parent := spelled(filepath.Dir(path))
	path = filepath.Join(parent, filepath.Base(path))
	entries, _ := os.ReadDir(parent) // one that cannot be listed keeps the caller's spelling
	for _, entry := range entries {
		if other := filepath.Join(parent, entry.Name()); folders.Same(other, path) {
			return other
		}
	}
	return path
}
