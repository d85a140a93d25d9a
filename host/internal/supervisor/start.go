package supervisor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/workflow"
)

// LogFile is the supervisor's log, in the state folder.
const LogFile = "supervisor.log"

const (
	// frozenAfter is far above the time between two beats, and below the registry's wait for a lock.
	frozenAfter = 10 * time.Second
	maxLog      = 4 << 20
)

// Starter keeps a supervisor running on behalf of a command.
type Starter interface {
	// Ensure starts a supervisor if there is work and none runs.
	Ensure(ctx context.Context) error
	// Running returns the supervisor, if one runs.
	Running() (Holder, bool)
}

// Spawner is the [Starter] of a detached process.
type Spawner struct {
	Registry  *registry.Registry
	Workflows []workflow.Workflow
	// Mam is this program.
	Mam string
	// Environ is the supervisor's. It needs only enough to find mam's own files.
	Environ []string
}

// Running asks the lock.
func (s Spawner) Running() (Holder, bool) {
	holder, running, _ := Find(s.Registry.Dir())
	return holder, running
}

// Ensure also replaces a supervisor that is frozen, older than this program, or held back by the shell that started it.
func (s Spawner) Ensure(ctx context.Context) error {
	if err := s.Registry.CheckFormat(ctx); err != nil {
		return err
	}
	if needed, err := anyWork(ctx, s.Registry, s.Workflows); err != nil || !needed {
		return err
	}
	holder, running, err := Find(s.Registry.Dir())
	switch {
	case err != nil:
		return err
	case !running:
	case holder.Silent > frozenAfter:
		proc.End(ctx, 0, holder.WithWatchdog()...)
	case holder.olderThan(s.Mam), holder.Outdone(s.Mam):
		// Its watchdog would bring the same back.
		proc.End(ctx, 2*time.Second, holder.WithWatchdog()...)
	default:
		return nil
	}
	if err := s.spawn(); err != nil {
		return fmt.Errorf("start the supervisor: %w", err)
	}
	return nil
}

func builtAt(program string) time.Time {
	info, err := os.Stat(program)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// spawn may race with another command's. The loser of the lock leaves at once.
func (s Spawner) spawn() error {
	// A supervisor would make a state folder again that the user has removed.
	if _, err := os.Stat(s.Registry.Dir()); err != nil {
		return err
	}
	cmd := exec.Command(s.Mam, proc.SupervisorCommand)
	cmd.Env = slices.Concat(s.Environ, []string{"TMPDIR=" + ownTemp(s.Registry.Dir()), birthEntry(s.Mam)})
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if log, err := openLog(s.Registry.Dir()); err == nil {
		defer log.Close()
		cmd.Stderr = log
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // it only keeps a long wait from collecting zombies
	return nil
}

// ownTemp returns a temporary folder for the supervisor, since its starter's may go with its starter.
func ownTemp(state string) string {
	temp := filepath.Join(state, "tmp")
	_ = os.Mkdir(temp, 0o700) // most work needs none
	// No system clears this folder of what a killed supervisor has left.
	left, _ := os.ReadDir(temp)
	for _, entry := range left {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), "mam-") && time.Since(info.ModTime()) > 24*time.Hour {
			_ = nofollow.RemoveAll(filepath.Join(temp, entry.Name()), nofollow.AllOwn) // the next start tries again
		}
	}
	return temp
}
