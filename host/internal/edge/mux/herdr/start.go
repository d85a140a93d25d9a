package herdr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
)

const (
	// abandonedWait leaves time, within the least that a start is allowed, to start another server.
	abandonedWait = mux.LeastStart * 2 / 3
	pollInterval  = 2 * time.Millisecond
)

// Start starts a detached server, unless one runs. Its environment is the one
// given, but for the variables that tell herdr which socket to use.
func (h *Herdr) Start(ctx context.Context, environ []string) error {
	if _, err := h.Version(ctx); !errors.Is(err, mux.ErrUnreachable) {
		return err
	}
	program := h.program(environ)
	if program == "" {
		return errNotInstalled
	}
	if err := os.MkdirAll(filepath.Dir(h.server.Socket), 0o700); err != nil {
		return fmt.Errorf("%w: make the folder of herdr's socket: %w", mux.ErrUnreachable, err)
	}
	ctx, cancel := mux.BoundStart(ctx)
	defer cancel()
	err := h.startInTurn(ctx, program, environ)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("herdr at %s: %w: %w", h.server.Socket, ctx.Err(), mux.ErrSlowStart)
	}
	return err
}

func (h *Herdr) startInTurn(ctx context.Context, program string, environ []string) error {
	// Two servers that start together can each take the other's socket for a stale one.
	unlock, err := h.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	h.awaitAbandoned(ctx)
	_, err = h.Version(ctx)
	if errors.Is(err, mux.ErrUnreachable) {
		err = h.spawn(ctx, program, environ)
	}
	if ctx.Err() == nil {
		os.Remove(h.startFile())
	}
	return err
}

// startFile is the stderr of a server that is being started. The server inherits a lock on it, which unlike
// a turn outlasts the starter. With a pipe, the server's next write after mam has exited would fail.
func (h *Herdr) startFile() string { return h.server.Socket + ".mam-start" }

// awaitAbandoned waits for a server whose starter was killed or interrupted, until it opens the socket or ends.
func (h *Herdr) awaitAbandoned(ctx context.Context) {
	stderr, err := os.Open(h.startFile())
	if err != nil {
		return
	}
	defer stderr.Close()
	proc.Poll(ctx, abandonedWait, func() bool {
		_, err := h.Version(ctx)
		return !errors.Is(err, mux.ErrUnreachable) || tryLock(stderr) == nil
	})
}

func (h *Herdr) spawn(ctx context.Context, program string, environ []string) error {
	os.Remove(h.startFile())
	stderr, err := os.OpenFile(h.startFile(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		defer stderr.Close()
		err = tryLock(stderr)
	}
	if err != nil {
		return fmt.Errorf("%w: start herdr: %w", mux.ErrUnreachable, err)
	}

	server := exec.Command(program, "server")
	server.Dir, server.Env, server.Stderr = "/", h.aim(environ), stderr
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return fmt.Errorf("%w: start herdr: %w", mux.ErrUnreachable, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	for {
		select {
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				_ = server.Process.Kill() // it may have just ended
			}
			return ctx.Err()
		case exit := <-exited:
			// It also exits when the user has just started one.
			if _, err := h.Version(ctx); !errors.Is(err, mux.ErrUnreachable) {
				return err
			}
			words, _ := os.ReadFile(stderr.Name())
			return fmt.Errorf("%w: `%s server` ended at once (%s): %.500s",
				mux.ErrUnreachable, program, fmt.Sprint(exit), strings.TrimSpace(string(words)))
		case <-time.After(pollInterval):
			if _, err := h.Version(ctx); !errors.Is(err, mux.ErrUnreachable) {
				return err
			}
		}
	}
}

// lock makes mam's processes take turns at this server. It locks the socket's
// folder, so as to leave no file among herdr's own.
func (h *Herdr) lock(ctx context.Context) (unlock func(), err error) {
	folder, err := os.Open(filepath.Dir(h.server.Socket))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	}
	for {
		err = tryLock(folder)
		if err == nil {
			return func() { folder.Close() }, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(pollInterval):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		folder.Close()
		return nil, fmt.Errorf("wait for a turn at herdr in %s: %w", folder.Name(), err)
	}
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}
