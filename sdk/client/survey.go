package client

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Fingerprint changes whenever a file is replaced or rewritten. It uses the
// change time, which, unlike the modification time, no copy can preserve.
func Fingerprint(path string) (string, error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprintf("%q %d:%d %d %d", path, st.Dev, st.Ino, st.Size, st.Ctim.Nano()), nil
}

// survey changes when a running process no longer fits its configuration.
// Landlock grants the folders that were there at the start, not their names.
func survey(config Config) (string, error) {
	world, err := Fingerprint(config.Path)
	for _, root := range config.Roots {
		var st unix.Stat_t
		_ = unix.Lstat(root, &st) // A missing root is zero.
		world += fmt.Sprintf(" %d:%d", st.Dev, st.Ino)
	}
	return world, err
}
