package dispatch

import (
	"context"
	"errors"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
)

// See records the dialog or the missing login that a look shows, or that it shows none, and returns the session as it
// then is. s must have been read before the look, and head is the first job of its queue, if any.
// current is false if another process has meanwhile seen something else, which may be the newer.
func (d *Dispatcher) See(
	ctx context.Context, s session.Session, look session.Look, head job.Job,
) (_ session.Session, current bool, err error) {
	now := d.registry.Now().Wall
	if _, changed := need.See(s, look, head.Watch.Trying(), now); !changed {
		return s, true, nil
	}
	seen, err := d.registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, stored *session.Session) error {
		wait, changed := need.See(*stored, look, head.Watch.Trying(), now)
		current = stored.Run.Agent == s.Run.Agent && (!changed || stored.Wait.Serial == s.Wait.Serial)
		if current && changed {
			stored.Wait = wait
		}
		return nil
	})
	if errors.Is(err, registry.ErrNotFound) {
		return s, false, nil
	}
	return seen, current, err
}
