package registry

import (
	"context"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/proc"
)

const (
	// suspicion is how long a call may wait before it looks for a suspended holder of the lock.
	suspicion = 500 * time.Millisecond
	// loan bounds how long such a holder is let run.
	loan = 2 * time.Second
)

// unblock sees to it, until done is called, that no suspended process keeps this one waiting.
// Otherwise a Ctrl-Z that met a command in mid-transaction would halt every job of the user's.
func (v View) unblock() (done func()) {
	ctx, cancel := context.WithCancel(context.Background())
	finished := make(chan struct{})
	timer := time.AfterFunc(suspicion, func() {
		defer close(finished)
		for ctx.Err() == nil {
			// SQLite locks the first to write, and the second to close the registry.
			letFinish(v.path + "-shm")
			letFinish(v.path)
			select {
			case <-ctx.Done():
			case <-time.After(suspicion):
			}
		}
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-finished
		}
	}
}

// letFinish runs a suspended process until it has released its lock on a file, and suspends it again.
func letFinish(path string) {
	pid := writerOf(path)
	if pid <= 0 {
		return
	}
	holder, err := proc.Find(pid)
	if err != nil || holder.Life != proc.Stopped {
		return
	}
	holder.Signal(syscall.SIGCONT)
	proc.Poll(context.Background(), loan, func() bool { return writerOf(path) != pid })
	holder.Signal(syscall.SIGSTOP)
}

type inode struct{ device, number uint64 }

// probes are never closed, because closing any descriptor of a file drops all of this process's locks on it.
var probes = struct {
	sync.Mutex
	open map[inode]int
}{open: map[inode]int{}}

// writerOf returns the pid of another process that has a write lock on a file, or zero.
func writerOf(path string) int {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	probes.Lock()
	defer probes.Unlock()
	file := inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // it is narrower on macOS
	fd, known := probes.open[file]
	if !known {
		var err error
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0
		}
		probes.open[file] = fd
	}
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if unix.FcntlFlock(uintptr(fd), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0
	}
	return int(lock.Pid)
}
