package supervisor

import (
	"context"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
)

// StayAwake keeps the machine awake whenever open work asks for that, until the context ends or it fails for the
// first time. It first looks after a beat, so a short job costs no process.
func StayAwake(ctx context.Context, r *registry.Registry) error {
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	// await returns at the first beat at which the work's wish is the one given. Only a change can bring a new wish.
	await := func(ctx context.Context, wish bool) {
		for seen := registry.Revision(-1); ; {
			select {
			case <-ctx.Done():
				return
			case <-beat.C:
			}
			if wish {
				last := seen
				seen, _ = r.Revision(ctx) // the supervisor reports a registry that cannot be read
				if seen == last {
					continue
				}
			}
			if wanted, err := r.AnyKeepsAwake(ctx); err == nil && wanted == wish {
				return
			}
		}
	}
	for await(ctx, true); ctx.Err() == nil; await(ctx, true) {
		holding, release := context.WithCancel(ctx)
		go func() {
			await(holding, false)
			release()
		}()
		err := proc.KeepAwake(holding)
		release()
		if err != nil {
			return err
		}
	}
	return nil
}
