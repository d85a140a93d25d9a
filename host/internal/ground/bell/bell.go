// Package bell wakes other processes. A bell is a folder, with a FIFO for each listener. Unlike a socket its
// path may be long, and unlike inotify it has no per-user limit and closes at once.
package bell

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Ring wakes a bell's listeners, and never waits for one.
func Ring(dir string) { reach(dir, []byte{0}) }

// Heard reports whether a bell has a listener, and wakes none.
func Heard(dir string) bool { return reach(dir, nil) }

func reach(dir string, sound []byte) (heard bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && send(filepath.Join(dir, entry.Name()), sound) {
			heard = true
		}
	}
	return heard
}

func send(path string, sound []byte) bool {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENXIO) {
		os.Remove(path) // its listener has died
	}
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if len(sound) > 0 {
		_, _ = unix.Write(fd, sound) // a full FIFO has rung already
	}
	return true
}

// Listener receives on C after each ring, until it is closed.
type Listener struct {
	C      chan struct{}
	fifo   *os.File
	path   string
	closed atomic.Bool
}

// Listen starts to listen in a folder that exists.
func Listen(dir string) (*Listener, error) {
	// The FIFO is hidden until it is open, or a ringer would take it for a dead listener's.
	name := fmt.Sprintf("%016x", rand.Uint64())
	hidden := filepath.Join(dir, "."+name)
	if err := unix.Mkfifo(hidden, 0o600); err != nil {
		return nil, err
	}
	fifo, err := os.OpenFile(hidden, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	l := &Listener{C: make(chan struct{}, 1), fifo: fifo, path: filepath.Join(dir, name)}
	if err := os.Rename(hidden, l.path); err != nil {
		return nil, errors.Join(err, fifo.Close())
	}
	go l.relay()
	return l, nil
}

func (l *Listener) relay() {
	for buf := make([]byte, 512); !l.closed.Load(); {
		if _, err := l.fifo.Read(buf); err != nil {
			return
		}
		select {
		case l.C <- struct{}{}:
		default:
		}
	}
}

// Close first rings for itself: on macOS Go does not poll a FIFO,
// so closing one would leave its reader blocked, with a thread and a descriptor.
func (l *Listener) Close() {
	l.closed.Store(true)
	_, _ = l.fifo.Write([]byte{0}) // its name may be gone, with the folder
	os.Remove(l.path)
	l.fifo.Close()
}
