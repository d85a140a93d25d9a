package supervisor_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/test/rig/sim"
)

// chores is a workflow that the supervisor has never heard of. Each needs some ticks, and "stuck" never returns one.
type chores struct {
	mu    sync.Mutex
	ticks map[workflow.Key]int
}

func (c *chores) Due(context.Context) ([]workflow.Key, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.ticks)), nil
}

func (c *chores) Tick(ctx context.Context, key workflow.Key, wake <-chan struct{}) error {
	for open := key == "stuck"; open && ctx.Err() == nil; {
		select {
		case _, open = <-wake:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ticks[key]--
	if c.ticks[key] <= 0 {
		delete(c.ticks, key)
	}
	return errors.New("it did not go well")
}

func TestAnyWorkflowIsTickedUntilItIsDoneAndHoldsUpNoOtherWork(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		c := &chores{ticks: map[workflow.Key]int{"stuck": 1, "sweep": 10}}
		w.Supervisor.Workflows = []workflow.Workflow{c}
		w.Start("a", sim.Obeys)
		w.Ends(w.Submit("a", "completed"), "completed")
		w.Pass(15 * time.Second)
		due, _ := c.Due(t.Context())
		if _, running := w.Supervisor.Running(); !running || !slices.Equal(due, []workflow.Key{"stuck"}) {
			t.Fatalf("running: %t, due: %q", running, due)
		}
		if n := strings.Count(w.Logged(), "key=sweep"); n != 10 {
			t.Errorf("%d of its 10 failures were logged", n)
		}
		c.mu.Lock()
		clear(c.ticks)
		c.mu.Unlock()
		w.Pass(5 * time.Second)
		if _, running := w.Supervisor.Running(); running {
			t.Error("the supervisor stays with nothing to do")
		}
	})
}

// flicker is a workflow whose one tick outlasts its being due, and whose listing can fail.
type flicker struct {
	due, broken atomic.Bool
	// running counts the present ticks, and most is the most at once. cut counts those that were cancelled.
	running, most, cut atomic.Int32
}

func (f *flicker) Due(context.Context) ([]workflow.Key, error) {
	switch {
	case f.broken.Load():
		return nil, errors.New("it cannot be read")
	case f.due.Load():
		return []workflow.Key{"stays", "flickers"}, nil
	}
	return []workflow.Key{"stays"}, nil
}

func (f *flicker) Tick(ctx context.Context, key workflow.Key, _ <-chan struct{}) error {
	if key != "flickers" {
		return nil
	}
	f.most.Store(max(f.most.Load(), f.running.Add(1)))
	defer f.running.Add(-1)
	select {
	case <-ctx.Done():
		f.cut.Add(1)
	case <-time.After(20 * time.Second):
	}
	return nil
}

func TestATickHasNoTwinAndOutlastsAFailedListing(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		f := &flicker{}
		w.Supervisor.Workflows = []workflow.Workflow{f}
		w.Must(w.Supervisor.Ensure(t.Context()))
		for _, due := range []bool{true, false, true} {
			f.due.Store(due)
			w.Pass(2 * time.Second)
		}
		f.broken.Store(true)
		w.Pass(10 * time.Second)
		if f.cut.Load() > 0 {
			t.Error("a listing that failed has ended the supervisor")
		}
		f.broken.Store(false)
		w.Pass(10 * time.Second)
		if f.most.Load() != 1 || f.running.Load() != 1 {
			t.Errorf("up to %d ticks ran at once, and %d run now", f.most.Load(), f.running.Load())
		}
	})
}
