package supervisor

import (
	"context"
	"errors"
	"sync"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/host/internal/workflow/review"
)

// workflows returns a function that wakes whatever works on the loops and the brokers, and
// reports whether there are any.
func (s *supervisor) workflows(running *sync.WaitGroup) func(context.Context) bool {
	loops := &crew[loop.ID]{running: running, list: s.Registry.ActiveLoops,
		serve: func(ctx context.Context, id loop.ID, wake <-chan struct{}) {
			for woken(ctx, wake) {
				if err := (review.Driver{Dispatcher: s.Dispatcher}).Advance(ctx, id); err != nil && ctx.Err() == nil {
					s.Log.Error("advance a loop", "loop", id, "error", err)
				}
			}
		}}
	brokers := &crew[string]{running: running, list: s.Registry.Brokers,
		serve: func(ctx context.Context, key string, wake <-chan struct{}) {
			for woken(ctx, wake) {
				if err := remote.Serve(ctx, s.Dispatcher, key, wake); err != nil && ctx.Err() == nil {
					s.Log.Error("serve remote jobs", "error", err)
				}
			}
		}}
	return func(ctx context.Context) bool {
		driven, loopErr := loops.nudge(ctx)
		linked, brokerErr := brokers.nudge(ctx)
		if err := errors.Join(loopErr, brokerErr); err != nil {
			s.Log.Error("list the loops and the brokers", "error", err)
		}
		return driven+linked > 0
	}
}
