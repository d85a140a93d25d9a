package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
)

// The lock is a POSIX record lock: unlike flock it can be probed without taking
// it, and it names its holder. Its holder must open the file only once, since
// closing any descriptor of it drops the lock.
const lockFile = "supervisor.lock"

// pulse is what the holder keeps writing into the lock file.
type pulse struct {
	PID int `json:"pid"`
	// Awake is on the clock that stands still while the machine sleeps.
	Awake time.Duration `json:"awake"`
	// Format is the registry format that the holder writes. Up to 7 it was not recorded.
	Format int `json:"format"`
	// Built is when the holder's binary was written. A mam of format 7 must not find it under its
	// own key, "built": if its file is the younger, it would end a supervisor that it cannot replace.
	Built time.Time `json:"binary"`
}

// pulseSize pads every pulse to one length, so that each overwrites the last whole.
const pulseSize = 128

type lock struct {
	file  *os.File
	built time.Time
}

// acquire returns nil when another supervisor holds the lock.
func acquire(state string, built time.Time) (*lock, error) {
	file, err := os.OpenFile(filepath.Join(state, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		file.Close()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, nil
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return &lock{file, built}, nil
}

func (l *lock) beat() {
	data, _ := json.Marshal(pulse{PID: os.Getpid(), Awake: proc.Now().Awake, Format: registry.Format(), Built: l.built})
	// On a full disk the holder falls silent and is replaced, which is harmless.
	_, _ = l.file.WriteAt(fmt.Appendf(nil, "%-*s", pulseSize, data), 0)
}

func (l *lock) release() { l.file.Close() }

// Holder is the running supervisor.
type Holder struct {
	// ID is zero when it runs in another pid namespace.
	proc.ID
	// Silent is how long it has shown no sign of work.
	Silent time.Duration
	built  time.Time
	// shutOut is set if it writes an older format than this mam, and so can write nothing.
	shutOut bool
}

// olderThan reports whether the holder should give way to a program. The format counts before
// the files' times, which an archive or a package manager may have set to anything.
func (h Holder) olderThan(program string) bool {
	return h.shutOut || !h.built.IsZero() && h.built.Before(builtAt(program))
}

// Find returns the registry's supervisor, if one runs.
func Find(state string) (Holder, bool, error) {
	file, err := os.Open(filepath.Join(state, lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Holder{}, false, nil
	}
	if err != nil {
		return Holder{}, false, err
	}
	defer file.Close()
	probe := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &probe); err != nil || probe.Type == unix.F_UNLCK {
		return Holder{}, false, err
	}
	if probe.Pid <= 0 {
		return Holder{}, true, nil
	}
	info, err := proc.Find(int(probe.Pid))
	if err != nil {
		return Holder{}, false, nil //nolint:nilerr // it has just left
	}
	holder := Holder{ID: info.ID}
	var p pulse
	if json.NewDecoder(io.LimitReader(file, pulseSize)).Decode(&p) == nil && p.PID == info.PID {
		holder.Silent, holder.built = proc.Now().Awake-p.Awake, p.Built
		holder.shutOut = p.Format < registry.Format()
	} else if info.Life == proc.Stopped {
		holder.Silent = time.Since(info.Started)
	}
	return holder, true, nil
}
