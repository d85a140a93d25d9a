// Package record reads the files that an agent keeps: small JSON records, and
// transcripts of JSON lines that may be huge and still growing. Memory is
// bounded, and a pipe or a device in a file's place is an error, not a hang.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxSize bounds a record, and one line of a transcript.
const MaxSize = 16 << 20

// ErrTooLong ends a read that has met its bound.
var ErrTooLong = errors.New("too long to read")

// Absent reports whether err proves that there is no such file. Any other
// error, "permission denied" above all, proves nothing.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Read decodes a file that holds one JSON value.
func Read[T any](path string) (T, error) {
	var value T
	file, _, err := open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if err := json.NewDecoder(io.LimitReader(file, MaxSize)).Decode(&value); err != nil {
		return value, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

// Names returns the names in a folder, in no order, and none if it is absent.
func Names(folder string) ([]string, error) {
	dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func open(path string) (file *os.File, size int64, err error) {
	file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("read %s: not a regular file", path)
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}
