package supervisor

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/workflow"
)

// crew keeps a goroutine on each piece of one workflow's work, so that a slow piece holds up no other.
type crew struct {
	workflow workflow.Workflow
	log      hclog.Logger
	running  *sync.WaitGroup
	hands    map[workflow.Key]*hand
}

// hand is the goroutine of one piece of work.
type hand struct {
	wake      chan struct{}
	dismissed bool
	// left is set once its last tick has returned. Until then the piece gets no other.
	left atomic.Bool
}

// rouse wakes a goroutine for each piece that is due now, dismisses the others, and reports whether there are any.
func (c *crew) rouse(ctx context.Context) bool {
	keys, err := c.workflow.Due(ctx)
	if err != nil {
		c.log.Error("list a workflow's work", "error", err)
		return len(c.hands) > 0
	}
	for key, h := range c.hands {
		switch {
		case h.left.Load():
			delete(c.hands, key)
		case !h.dismissed && !slices.Contains(keys, key):
			h.dismissed = true
			close(h.wake)
		}
	}
	for _, key := range keys {
		h := c.hands[key]
		if h == nil {
			h = &hand{wake: make(chan struct{}, 1)}
			c.hands[key] = h
			c.running.Go(func() { c.serve(ctx, key, h) })
		}
		if !h.dismissed {
			ring(h.wake)
		}
	}
	return len(keys) > 0
}

func (c *crew) serve(ctx context.Context, key workflow.Key, h *hand) {
	defer h.left.Store(true)
	for woken(ctx, h.wake) {
		if err := c.workflow.Tick(ctx, key, h.wake); err != nil && ctx.Err() == nil {
			c.log.Error("move a workflow on", "key", key, "error", err)
		}
	}
}

func woken(ctx context.Context, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case _, open := <-wake:
		return open
	}
}

// anyWork reports whether a supervisor is needed.
func anyWork(ctx context.Context, r *registry.Registry, workflows []workflow.Workflow) (bool, error) {
	if active, err := r.AnyActive(ctx); active || err != nil {
		return active, err
	}
	for _, w := range workflows {
		if keys, err := w.Due(ctx); len(keys) > 0 || err != nil {
			return len(keys) > 0, err
		}
	}
	return false, nil
}
