package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

const (
	partnerLook = time.Second
	// frozenLooks are counted, and not timed, so that two partners that were suspended together both go on.
	frozenLooks = 3
	// A restart waits for firstPause, so that whoever is ending both partners can. After a short life it waits longer.
	firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	shortLife                = 2 * partnerLook
	mostShortLives           = 20
)

// ErrFolderGone ends a partnership.
var ErrFolderGone = errors.New("its state folder has been removed")

// Partner is the other of two processes that keep each other alive: the supervisor or a run, and its watchdog.
// One is always the other's parent, and nothing about them is stored.
type Partner struct {
	// Argv has one of mam's hidden commands second.
	Argv    []string
	Environ []string
	// State is the folder without which neither is wanted.
	State string
	// Warn is told of each restart.
	Warn func(format string, args ...any)
}

// Keep starts the partner, unless that has started this process, and starts it again whenever it is dead or frozen.
// It returns the last one when the context ends, the folder goes, or one after another has died at once.
func (p Partner) Keep(ctx context.Context) (ID, error) {
	parent, _ := find(os.Getppid())
	partner := parent.ID
	if !parent.runs(p.Argv[1]) {
		partner = p.start()
	}
	for shortLives := 0; shortLives < mostShortLives; partner = p.start() {
		began := time.Now()
		if err := p.outlive(ctx, partner); err != nil {
			return partner, err
		}
		shortLives++
		if time.Since(began) > shortLife {
			shortLives = 0
		}
		if err := p.pause(ctx, min(firstPause<<shortLives, longestPause)); err != nil {
			return partner, err
		}
		p.Warn("%s (pid %d) has ended or was frozen, and is started again", p.Argv[1], partner.PID)
	}
	return partner, fmt.Errorf("%s has ended at once %d times, and is given up on", p.Argv[1], mostShortLives)
}

// outlive returns nil once a process is gone, and ends it if it stays frozen.
func (p Partner) outlive(ctx context.Context, partner ID) error {
	for frozen := 0; ; {
		if err := p.pause(ctx, partnerLook); err != nil {
			return err
		}
		switch partner.Life() {
		case Gone:
			return nil
		case Stopped:
			frozen++
		case Alive, Unknown:
			frozen = 0
		}
		if frozen >= frozenLooks {
			partner.Signal(syscall.SIGKILL)
		}
	}
}

func (p Partner) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	if _, err := os.Stat(p.State); errors.Is(err, fs.ErrNotExist) {
		return ErrFolderGone
	}
	return ctx.Err()
}

// start returns the zero ID, which is gone, if it fails.
func (p Partner) start() ID {
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Env, cmd.Stderr = p.Environ, os.Stderr
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		p.Warn("start %s: %v", p.Argv[1], err)
		return ID{}
	}
	started, _ := find(cmd.Process.Pid)
	go cmd.Wait() //nolint:errcheck // it only collects the zombie
	return started.ID
}

// WithWatchdog returns a process and its watchdog, if it has one. Ended together, they stay ended.
func (id ID) WithWatchdog() []ID {
	table, _ := Scan() // without it the process comes back, which is the safe side
	self := table.byPID[id.PID]
	if self.ID != id || id.PID == 0 {
		return []ID{id}
	}
	kin := slices.Concat([]Info{table.byPID[self.Parent]}, table.Children(id.PID))
	return append(IDs(slices.DeleteFunc(kin, func(p Info) bool { return !p.runs(WatchdogCommand) })), id)
}
