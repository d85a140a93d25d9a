package supervisor

import (
	"context"
	"slices"
	"sync"
)

// crew keeps a goroutine on each of a changing set of things, such as the running loops.
type crew[K comparable] struct {
	running *sync.WaitGroup
	list    func(context.Context) ([]K, error)
	// serve works on one of them until wake is closed.
	serve func(ctx context.Context, key K, wake <-chan struct{})
	wake  map[K]chan struct{}
}

// nudge wakes a goroutine for each that is listed now, dismisses the others, and returns how many there are.
func (c *crew[K]) nudge(ctx context.Context) (int, error) {
	keys, err := c.list(ctx)
	if err != nil {
		return 0, err
	}
	if c.wake == nil {
		c.wake = map[K]chan struct{}{}
	}
	for key, wake := range c.wake {
		if !slices.Contains(keys, key) {
			close(wake)
			delete(c.wake, key)
		}
	}
	for _, key := range keys {
		if c.wake[key] == nil {
			wake := make(chan struct{}, 1)
			c.wake[key] = wake
			c.running.Go(func() { c.serve(ctx, key, wake) })
		}
		ring(c.wake[key])
	}
	return len(keys), nil
}

func woken(ctx context.Context, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case _, open := <-wake:
		return open
	}
}
