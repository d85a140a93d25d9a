package proc

import (
	"context"
	"slices"
	"syscall"
	"time"
)

// Await waits until every process is gone or patience runs out, and returns those that are left.
func Await(ctx context.Context, patience time.Duration, ids ...ID) []ID {
	left := slices.Clone(ids)
	Poll(ctx, patience, func() bool {
		left = slices.DeleteFunc(left, func(id ID) bool { return id.Life() == Gone })
		return len(left) == 0
	})
	return left
}

// End asks processes to terminate, kills those that outlast grace, and returns any that survive.
func End(ctx context.Context, grace time.Duration, ids ...ID) []ID {
	for _, id := range ids {
		id.Signal(syscall.SIGTERM)
		id.Signal(syscall.SIGCONT)
	}
	left := Await(ctx, grace, ids...)
	for _, id := range left {
		id.Signal(syscall.SIGKILL)
	}
	return Await(context.WithoutCancel(ctx), 3*time.Second, left...)
}

// Poll waits for something that another process does and that nothing announces.
// It asks at once, then less and less often, and reports whether done came true in time.
func Poll(ctx context.Context, patience time.Duration, done func() bool) bool {
	start := time.Now()
	for !done() {
		waited := time.Since(start)
		if waited >= patience {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(time.Millisecond+waited/8, 100*time.Millisecond)):
		}
	}
	return true
}
