package sim

import (
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
)

// clock is the bubble's, as both of a machine's clocks.
type clock struct {
	booted time.Time
	slept  atomic.Int64
}

func newClock() *clock { return &clock{booted: time.Now()} }

func (c *clock) now() proc.Instant {
	return proc.Instant{
		Wall: time.Now().UTC(), Awake: time.Since(c.booted) - time.Duration(c.slept.Load()), Boot: "sim",
	}
}

// bells ring through channels, since a goroutine that reads a FIFO would stop the bubble's clock.
type bells struct {
	mu        sync.Mutex
	listeners map[chan struct{}]registry.Bell
}

func (b *bells) Ring(bell registry.Bell) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c, wanted := range b.listeners {
		if wanted == bell {
			ring(c)
		}
	}
}

func (b *bells) Listen(bell registry.Bell) (registry.Listener, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners == nil {
		b.listeners = map[chan struct{}]registry.Bell{}
	}
	c := make(chan struct{}, 1)
	b.listeners[c] = bell
	return registry.Listener{C: c, Close: func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, c)
	}}, nil
}

func ring(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// noWatch is a system with no file notifications, on which mailboxes are read on the timer alone.
type noWatch struct{}

func (noWatch) Watch(string, chan<- struct{}) {}
func (noWatch) Forget(string)                 {}
