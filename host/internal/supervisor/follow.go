package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"mam.local/mam/host/internal/edge/registry"
)

// mostInVain is how many checks in a row may find that no supervisor can work, before a wait gives up.
const mostInVain = 8

// Check sees whether a wait is over. routine is set once a second, whether or not anything has changed.
type Check func(routine bool) (over bool, err error)

// Follow calls isOver after each change in the registry and, as a routine, every second, until it says that the wait is
// over or a limit other than zero has passed. Meanwhile it keeps a supervisor running, and fails if it cannot.
func (w Waiter) Follow(ctx context.Context, limit time.Duration, isOver Check) error {
	return w.follow(ctx, limit, isOver, func() bool { return false })
}

// follow goes on with no supervisor for as long as isOver can stand in for one.
func (w Waiter) follow(ctx context.Context, limit time.Duration, isOver Check, standsIn func() bool) error {
	news, err := w.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	var passed <-chan time.Time
	if limit > 0 {
		passed = time.After(limit)
	}
	check := time.NewTicker(beatEvery)
	defer check.Stop()
	starts := attempts{Waiter: w}
	for routine, last := true, false; ; {
		if routine {
			starts.ensure(ctx)
		}
		if errors.Is(starts.failure, registry.ErrSuperseded) {
			return starts.failure
		}
		if over, err := isOver(routine); over || err != nil || last {
			return err
		}
		if starts.inVain > mostInVain && !standsIn() {
			return starts.explain()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-news.C:
			routine = false
		case <-check.C:
			routine = true
		case <-passed:
			last = true
		}
	}
}

// attempts are those of one wait to have a supervisor at work.
type attempts struct {
	Waiter
	// inVain counts the latest of them that found none, or no room for it to write, and failure is the last one's.
	inVain  int
	failure error
}

func (a *attempts) ensure(ctx context.Context) {
	a.inVain++
	_, running := a.Running()
	full := a.Registry.CheckSpace(ctx)
	if running && full == nil {
		a.inVain = 0
	}
	warned := a.failure != nil
	a.failure = cmp.Or(a.Ensure(ctx), full)
	if a.failure != nil && !warned && !errors.Is(a.failure, registry.ErrSuperseded) {
		a.Log.Warn(a.failure.Error())
	}
}

func (a *attempts) explain() error {
	cause := a.failure
	if cause == nil {
		cause = fmt.Errorf("each ends at once, and %s may say why", filepath.Join(a.Registry.Dir(), LogFile))
	}
	return fmt.Errorf("no supervisor can move the work on: %w", cause)
}
