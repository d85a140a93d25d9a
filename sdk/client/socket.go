package client

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	socketDirPrefix = "mam-socket-"
	// A socket's path holds 103 bytes on macOS, and the two names below this take 39.
	maxTempDir = 64
	// A socket folder lasts only while its plugin starts, so an old one is a killed host's.
	staleAge = 10 * time.Minute
)

var socketDirName = regexp.MustCompile(`^` + socketDirPrefix + `[0-9]+$`)

// makeSocketDir returns the physical path of a new private folder, in the
// user's temporary folder if a socket and a handshake can hold its name.
func makeSocketDir() (string, error) {
	var err error
	for _, temp := range []string{os.TempDir(), "/tmp"} {
		temp, err = filepath.EvalSymlinks(temp)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(temp) || len(temp) > maxTempDir || strings.ContainsAny(temp, "|\n") {
			err = fmt.Errorf("%s is no place for a socket", temp)
			continue
		}
		var dir string
		dir, err = os.MkdirTemp(temp, socketDirPrefix)
		if err == nil {
			go sweep(temp)
			return dir, nil
		}
	}
	return "", fmt.Errorf("make a folder for its socket: %w; set TMPDIR to a short, writable path", err)
}

// sweep does what it can: the next start tries again.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		if !entry.IsDir() || !socketDirName.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > staleAge && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
			_ = os.RemoveAll(filepath.Join(temp, entry.Name()))
		}
	}
}
