package supervisor

import (
	"context"
	"slices"
	"sync"

	"mam.local/mam/host/internal/loop"
	"mam.local/mam/host/internal/review"
)

// loopDrivers keeps a goroutine on each active loop, since git and validations are slow.
type loopDrivers struct {
	*supervisor
	running *sync.WaitGroup
	wake    map[loop.ID]chan struct{}
}

// nudge has each active loop look for its next move, and returns how many there are.
func (d loopDrivers) nudge(ctx context.Context) int {
	active, err := d.Registry.ActiveLoops(ctx)
	if err != nil {
		d.Log.Error("list the running loops", "error", err)
		return 0
	}
	for id, wake := range d.wake {
		if !slices.Contains(active, id) {
			close(wake)
			delete(d.wake, id)
		}
	}
	for _, id := range active {
		if d.wake[id] == nil {
			wake := make(chan struct{}, 1)
			d.wake[id] = wake
			d.running.Go(func() { d.drive(ctx, id, wake) })
		}
		ring(d.wake[id])
	}
	return len(active)
}

func (d loopDrivers) drive(ctx context.Context, id loop.ID, wake <-chan struct{}) {
	for open := true; open; {
		select {
		case <-ctx.Done():
			return
		case _, open = <-wake:
		}
		if err := (review.Driver{Dispatcher: d.Dispatcher}).Advance(ctx, id); err != nil && ctx.Err() == nil {
			d.Log.Error("advance a loop", "loop", id, "error", err)
		}
	}
}
