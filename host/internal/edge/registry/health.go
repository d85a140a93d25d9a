package registry

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// room is what the disk must have free for a night's ordinary jobs.
const room = 1 << 20

// Check runs SQLite's integrity check, and proves that the registry can be written and can grow.
func (r *Registry) Check(ctx context.Context) error {
	findings, err := column[string](ctx, r.View, "PRAGMA integrity_check(1)")
	if err != nil {
		return err
	}
	if findings[0] != "ok" {
		return &Fault{fmt.Errorf("registry %s: %s", r.path, findings[0]), damaged}
	}
	// A small commit may fit in space that SQLite's log already has, so it alone would prove little.
	if err := fill(r.dir); err != nil {
		return &Fault{fmt.Errorf("registry %s cannot grow: %w", r.path, err), "free some space on that disk"}
	}
	return r.touch(ctx)
}

// CheckSpace fails if the disk is too full for a commit. While the disk has room it writes nothing.
func (r *Registry) CheckSpace(ctx context.Context) error {
	var disk unix.Statfs_t
	if unix.Statfs(r.dir, &disk) == nil && disk.Bavail > 0 {
		return nil
	}
	return r.touch(ctx)
}

func (r *Registry) touch(ctx context.Context) error {
	return r.exec(ctx, "UPDATE revision SET latest = latest + 1")
}

// fill writes a file with no name, which meets a quota as well as a full disk.
func fill(dir string) error {
	file, err := os.CreateTemp(dir, ".room-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	_, err = file.Write(make([]byte, room))
	return errors.Join(err, file.Sync())
}

// CheckLocal fails if the registry is on a network file system. SQLite shares
// the registry through memory and locks, which do not reach another machine.
func (r *Registry) CheckLocal() *Fault {
	kind := networkFileSystem(r.dir)
	if kind == "" {
		return nil
	}
	return &Fault{
		fmt.Errorf("the registry in %s is on a network file system (%s), where it can be damaged", r.dir, kind),
		"stop your sessions, and move it to a local disk with XDG_STATE_HOME or MAM_HOME",
	}
}
