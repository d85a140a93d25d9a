// Package proc identifies, inspects and ends processes. A process is a pid
// together with its start time, so that a reused pid is never mistaken for it.
package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
)

// ID names one process for all time. The zero ID names none.
type ID struct {
	PID int `json:"pid"`
	// Start is in the kernel's own unit, which no change of the clock moves.
	Start int64  `json:"start"`
	Boot  string `json:"boot"`
	// Space is the pid namespace, outside which the pid means nothing.
	Space string `json:"space,omitempty"`
}

// Life is whether a process still runs.
type Life string

// Only Gone is certain death.
const (
	Alive   Life = "alive"
	Stopped Life = "stopped"
	Gone    Life = "gone"
	Unknown Life = "unknown"
)

// Info is a process at one moment.
type Info struct {
	ID
	Parent  int
	Life    Life
	Started time.Time
	// Foreground is set when the process is in the group that reads its terminal.
	Foreground bool
	// Group is the id of its process group.
	Group int
	// device is the controlling terminal's number, or zero.
	device uint64
}

// Leader reports whether the process leads its group.
func (p Info) Leader() bool { return p.PID != 0 && p.Group == p.PID }

// Self returns this process's ID.
func Self() (ID, error) {
	info, err := Find(os.Getpid())
	return info.ID, err
}

// Ancestors returns the processes that this one descends from, nearest first.
func Ancestors() []ID {
	var line []ID
	for p, err := find(os.Getppid()); err == nil && p.PID > 1 && !slices.Contains(line, p.ID); p, err = find(p.Parent) {
		line = append(line, p.ID)
	}
	return line
}

// Find returns the process that has a pid now. The error is [fs.ErrNotExist] when there is none.
func Find(pid int) (Info, error) {
	info, err := find(pid)
	if err != nil {
		return Info{}, fmt.Errorf("look up process %d: %w", pid, err)
	}
	return info, nil
}

// Inspect returns the process's present state. Only Life is set unless it still exists.
func (id ID) Inspect() Info {
	switch {
	case id.PID <= 0:
		return Info{Life: Gone}
	case boot() == "":
		return Info{Life: Unknown}
	case id.Boot != boot():
		return Info{Life: Gone}
	case id.Space != space():
		return Info{Life: Unknown}
	}
	info, err := find(id.PID)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && info.ID != id:
		return Info{Life: Gone}
	case err != nil:
		return Info{Life: Unknown}
	}
	return info
}

// Life says whether the process still runs.
func (id ID) Life() Life { return id.Inspect().Life }

// Folder returns where the process's working folder is now, or nothing if it is gone or that cannot be read.
func (id ID) Folder() string {
	if life := id.Life(); life != Alive && life != Stopped {
		return ""
	}
	return folder(id.PID)
}

// Signal signals the process, and never a later owner of its pid.
func (id ID) Signal(sig syscall.Signal) {
	// The handle is taken before the check, so that on Linux it pins the process that was checked.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it only closes a descriptor
	if life := id.Life(); life == Alive || life == Stopped {
		_ = handle.Signal(sig) // callers check the outcome, not the delivery
	}
}
