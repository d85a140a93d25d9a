package supervisor

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/workflow"
)

// crew keeps a goroutine on each piece of one workflow's work, so that a slow piece holds up no other.
type crew struct {
	workflow workflow.Workflow
	log      hclog.Logger
	running  *sync.WaitGroup
	wake     map[workflow.Key]chan struct{}
}

// nudge wakes a goroutine for each piece that is due now, dismisses the others, and reports whether there are any.
func (c *crew) nudge(ctx context.Context) bool {
	keys, err := c.workflow.Due(ctx)
	if err != nil {
		c.log.Error("list a workflow's work", "error", err)
		return false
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
	return len(keys) > 0
}

func (c *crew) serve(ctx context.Context, key workflow.Key, wake <-chan struct{}) {
	for woken(ctx, wake) {
		if err := c.workflow.Tick(ctx, key, wake); err != nil && ctx.Err() == nil {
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
