package registry

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Bell wakes the processes that listen for one kind of change. A listener also
// looks on a timer, since a writer can die between its commit and its ring.
//
// Each listener has a FIFO. Unlike a socket its path may be long, and unlike
// inotify it has no per-user limit and closes at once.
type Bell string

// The bells.
const (
	// Work rings when there is something new for the supervisor.
	Work Bell = "work"
	// News rings when any job's log grows.
	News Bell = "news"
)

func (r *Registry) bellDir(bell Bell) string { return filepath.Join(r.dir, "bells", string(bell)) }

// Ring wakes a bell's listeners, and never waits for one.
func (r *Registry) Ring(bell Bell) {
	entries, _ := os.ReadDir(r.bellDir(bell))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			ring(filepath.Join(r.bellDir(bell), entry.Name()))
		}
	}
}

func ring(path string) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENXIO) {
		os.Remove(path) // its listener has died
	}
	if err == nil {
		_, _ = unix.Write(fd, []byte{0}) // a full FIFO has rung already
		unix.Close(fd)
	}
}

// Listener receives on C after each ring.
type Listener struct {
	C      <-chan struct{}
	fifo   *os.File
	path   string
	closed atomic.Bool
}

// Listen starts to listen. Call it before reading what the bell is about.
func (r *Registry) Listen(bell Bell) (*Listener, error) {
	fifo, path, err := makeFIFO(r.bellDir(bell))
	if err != nil {
		return nil, fmt.Errorf("listen for changes in %s: %w", r.dir, err)
	}
	rung := make(chan struct{}, 1)
	l := &Listener{C: rung, fifo: fifo, path: path}
	go l.relay(rung)
	return l, nil
}

func (l *Listener) relay(rung chan<- struct{}) {
	for buf := make([]byte, 512); !l.closed.Load(); {
		if _, err := l.fifo.Read(buf); err != nil {
			return
		}
		select {
		case rung <- struct{}{}:
		default:
		}
	}
}

// makeFIFO keeps the FIFO hidden until it is open, or a ringer would take it for a dead listener's.
func makeFIFO(dir string) (*os.File, string, error) {
	name := rand.Text()
	hidden, path := filepath.Join(dir, "."+name), filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	if err := unix.Mkfifo(hidden, 0o600); err != nil {
		return nil, "", err
	}
	fifo, err := os.OpenFile(hidden, os.O_RDWR, 0)
	if err != nil {
		return nil, "", err
	}
	return fifo, path, os.Rename(hidden, path)
}

// Close stops listening. It first rings for itself: on macOS Go does not poll a FIFO,
// so closing one would leave its reader blocked, with a thread and a descriptor.
func (l *Listener) Close() error {
	l.closed.Store(true)
	ring(l.path)
	return errors.Join(os.Remove(l.path), l.fifo.Close())
}
