package supervisor

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openLog opens the log for appending. A full one first takes the place of the one before it.
func openLog(state string) (*os.File, error) {
	path := filepath.Join(state, LogFile)
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		_ = os.Rename(path, path+".old") // a long log is no reason to fail
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// rotateOwnLog moves this process to a new log once its own is full. The log is its
// standard error, so that a panic is written there too.
func rotateOwnLog(state string) error {
	own, err := os.Stderr.Stat()
	if err != nil || own.Size() <= maxLog {
		return err
	}
	log, err := openLog(state)
	if err != nil {
		return err
	}
	defer log.Close()
	return unix.Dup2(int(log.Fd()), unix.Stderr)
}
