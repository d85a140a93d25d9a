package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// Lock takes this process's turn at a file or folder that exists. The turn ends with the process, if not before.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	Poll(ctx, patience, func() bool {
		err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
		return !errors.Is(err, unix.EWOULDBLOCK)
	})
	if err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("lock %s: %w", path, cmp.Or(context.Cause(ctx), err))
	}
	return func() { unix.Close(fd) }, nil
}
