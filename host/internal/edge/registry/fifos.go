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

// fifos are the bells of a state folder, with a FIFO for each listener. Unlike a socket its
// path may be long, and unlike inotify it has no per-user limit and closes at once.
type fifos struct{ state string }

func (f fifos) dir(bell Bell) string { return filepath.Join(f.state, "bells", string(bell)) }

func (f fifos) Ring(bell Bell) {
	entries, _ := os.ReadDir(f.dir(bell))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			ring(filepath.Join(f.dir(bell), entry.Name()))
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

type fifoListener struct {
	rung   chan struct{}
	fifo   *os.File
	path   string
	closed atomic.Bool
}

func (f fifos) Listen(bell Bell) (Listener, error) {
	l, err := f.listen(bell)
	if err != nil {
		return Listener{}, fmt.Errorf("listen for changes in %s: %w", f.state, err)
	}
	return Listener{C: l.rung, Close: l.close}, nil
}

func (f fifos) listen(bell Bell) (*fifoListener, error) {
	fifo, path, err := makeFIFO(f.dir(bell))
	if err != nil {
		return nil, err
	}
	l := &fifoListener{rung: make(chan struct{}, 1), fifo: fifo, path: path}
	go l.relay()
	return l, nil
}

func (l *fifoListener) relay() {
	for buf := make([]byte, 512); !l.closed.Load(); {
		if _, err := l.fifo.Read(buf); err != nil {
			return
		}
		select {
		case l.rung <- struct{}{}:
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

// close first rings for itself: on macOS Go does not poll a FIFO,
// so closing one would leave its reader blocked, with a thread and a descriptor.
func (l *fifoListener) close() {
	l.closed.Store(true)
	ring(l.path)
	os.Remove(l.path)
	l.fifo.Close()
}
