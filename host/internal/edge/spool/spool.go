// Package spool owns the folder through which one agent's hooks reach the host. It knows nothing of what they say.
//
//	log       the latest signals, replaced whole by whoever holds the folder's lock
//	bell/     rung after each signal
//	7.wait    locked by the hook that waits for a reply to signal 7, and so free once that has died
//	7.reply   the reply, which only one process can create; an empty one lets the hook go
package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/bell"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

// Spool is the folder's path. The empty one has no signals.
type Spool string

// Variable names an agent's spool in its environment.
const Variable = "MAM_SPOOL"

// In returns the spool among a keeper's records. An agent that the user started has none.
func In(records string) Spool {
	if records == "" {
		return ""
	}
	return Spool(filepath.Join(records, "signals"))
}

// Make makes the folder, for this user alone.
func (s Spool) Make() error { return os.MkdirAll(s.bell(), 0o700) }

// Remove removes the folder, after which no hook writes or waits.
func (s Spool) Remove() error {
	if s == "" {
		return nil
	}
	if err := nofollow.RemoveAll(string(s), nil); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Attached reports whether the agent was started with hooks.
func (s Spool) Attached() bool { return s != "" && exists(string(s)) }

// Used reports whether any hook has called.
func (s Spool) Used() bool { return s.read().last > 0 }

// Listen listens for signals. A hook waits only while some process does.
func (s Spool) Listen() (*bell.Listener, error) {
	if s == "" {
		return nil, fs.ErrNotExist
	}
	return bell.Listen(s.bell())
}

// Signals returns what a pane carries. A spool that cannot be read has none, which leaves the screen.
func (s Spool) Signals() []sdk.Signal { return s.read().signals }

// ErrNotWaiting is the error of a reply to a hook that has had one, or has gone.
var ErrNotWaiting = errors.New("the hook no longer waits")

// Reply gives a waiting hook what it is to print.
func (s Spool) Reply(id sdk.SignalID, reply []byte) error {
	if !s.waiting(id) {
		return ErrNotWaiting
	}
	dir, err := nofollow.Open(string(s))
	if err == nil {
		defer dir.Close()
		err = dir.Create(filepath.Base(s.replyTo(id)), reply)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return ErrNotWaiting
	}
	return err
}

// LetGo makes a hook that still waits end in silence.
func (s Spool) LetGo(id sdk.SignalID) {
	if s.Reply(id, nil) != nil {
		// Even on a full disk a name can be removed.
		os.Remove(s.waitOf(id))
	}
}

// Forget drops the signals that hold something unwanted, but for those that wait.
func (s Spool) Forget(ctx context.Context, unwanted func(payload []byte) bool) error {
	if !slices.ContainsFunc(s.Signals(), func(signal sdk.Signal) bool { return unwanted(signal.Payload) }) {
		return nil
	}
	return s.change(ctx, func(l *log) {
		l.signals = slices.DeleteFunc(l.signals, func(signal sdk.Signal) bool {
			return !signal.Waiting && unwanted(signal.Payload)
		})
	})
}

func (s Spool) bell() string                   { return filepath.Join(string(s), "bell") }
func (s Spool) waitOf(id sdk.SignalID) string  { return fmt.Sprintf("%s/%d.wait", s, id) }
func (s Spool) replyTo(id sdk.SignalID) string { return fmt.Sprintf("%s/%d.reply", s, id) }

func (s Spool) waiting(id sdk.SignalID) bool {
	fd, err := unix.Open(s.waitOf(id), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return errors.Is(unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) && !exists(s.replyTo(id))
}

// turnWait bounds the wait for the lock, whose holder may be frozen.
const turnWait = 2 * time.Second

// change rewrites the log, and removes the files of the signals that it no longer has.
func (s Spool) change(ctx context.Context, edit func(*log)) error {
	unlock, err := proc.Lock(ctx, string(s), turnWait)
	if err != nil {
		return err
	}
	defer unlock()
	dir, err := nofollow.Open(string(s))
	if err != nil {
		return err
	}
	defer dir.Close()
	l := s.read()
	edit(&l)
	if err := dir.Replace(logFile, l.encode()); err != nil {
		return err
	}
	kept := []string{logFile, "bell"}
	for _, signal := range l.signals {
		kept = append(kept, filepath.Base(s.waitOf(signal.ID)), filepath.Base(s.replyTo(signal.ID)))
	}
	names, err := dir.Names()
	for _, name := range names {
		if !slices.Contains(kept, name) {
			err = errors.Join(err, dir.Remove(name))
		}
	}
	return err
}

func exists(path string) bool { return unix.Access(path, unix.F_OK) == nil }
