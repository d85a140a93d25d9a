package supervisor_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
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
