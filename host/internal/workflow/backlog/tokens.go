package backlog

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// countEvery is how often the tokens of a step that is under way are counted.
const countEvery = 5 * time.Second

// keepCaps takes a task from its agents if it, or the run, has used up its tokens. role has the present step.
func (s *seat) keepCaps(ctx context.Context, role session.Role, midStep bool) error {
	if !s.orders.CapsTokens() || midStep && time.Since(s.counted) < countEvery {
		return nil
	}
	s.counted = time.Now()
	if err := s.count(ctx, s.task.Seat.Creator, s.task.Seat.Reviewer); err != nil {
		return err
	}
	backlog, err := s.Registry.Backlog(ctx, s.Workspace)
	own := s.task.Tokens.Reached(s.orders.TaskTokens)
	if err != nil || !own && !backlog.Run.Spent() {
		return err
	}
	return s.set(ctx, func(t *task.Task) {
		t.Await(role, "the run has used up its tokens")
		if own {
			t.Cap(s.orders.TaskTokens)
		}
	})
}

// count adds what some of the seat's sessions have used since their last count to the task and to the run.
func (s *seat) count(ctx context.Context, names ...session.Name) error {
	for _, name := range names {
		if name == "" {
			continue
		}
		used := s.usedBy(ctx, name).Total()
		if used <= s.task.Seat.Counted[name] {
			continue
		}
		t, err := s.change(ctx, s.task.ID, func(tx *registry.Tx, t *task.Task) error {
			return s.spend(ctx, tx, t.Count(name, used))
		})
		if err != nil {
			return err
		}
		s.task.Tokens, s.task.Seat.Counted = t.Tokens, t.Seat.Counted
	}
	return nil
}

// spend adds some tokens to the run's.
func (s *shop) spend(ctx context.Context, tx *registry.Tx, used int64) error {
	backlog, err := tx.Backlog(ctx, s.Workspace)
	if err != nil || used == 0 {
		return err
	}
	backlog.Run.Tokens.Used += used
	return tx.SaveBacklog(ctx, s.Workspace, backlog)
}

// usedBy returns zero for a session that has no record to count from.
func (s *shop) usedBy(ctx context.Context, name session.Name) session.Tokens {
	had, err := s.Registry.SessionNamed(ctx, s.Workspace, name)
	if err == nil && runs(had) {
		had, err = s.Sessions.Panes.Pin(ctx, had)
	}
	if err == nil && had.Conversation().Stored {
		var usage sdk.Usage
		usage, err = s.Sessions.Panes.Usage(ctx, had)
		had.Count(had.Conversation().ID, usage)
	}
	if err != nil && !errors.Is(err, sdk.ErrUnsupported) && !errors.Is(err, registry.ErrNotFound) {
		s.Log.Warn("count tokens", "session", name, "error", err)
	}
	return had.Tokens()
}
