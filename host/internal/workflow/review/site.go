package review

import (
	"context"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/rule/loop"
)

// Site is where a loop's work is done, frozen, validated and shown. Each method that takes a phase's name tells the
// loop how that went.
type Site interface {
	Freeze(ctx context.Context, l *loop.Loop) error
	Gate(ctx context.Context, l *loop.Loop) error
	Confirm(ctx context.Context, l *loop.Loop) error
	// Ready returns as much of step i's request as says who takes it. For a reviewer it also fills the step's Copy.
	Ready(ctx context.Context, l *loop.Loop, i int) (dispatch.Request, error)
	// Changed returns the tracked files that a reviewer has changed in its checkout.
	Changed(ctx context.Context, l loop.Loop, s loop.Step) ([]string, error)
}

// inPlace is the site of a loop whose team are the user's own sessions: all happens where the creator works.
type inPlace struct{ Driver }

// Move makes a running loop's next move at a site, saves it, and reports whether there was one. After an error the
// loop is as it was stored, and the move can be tried again.
func (d Driver) Move(ctx context.Context, site Site, l *loop.Loop) (moved bool, err error) {
	before := l.Version
	unsaved, err := d.advance(ctx, site, l)
	if err == nil && unsaved {
		err = d.save(ctx, l)
	}
	return l.Version != before, err
}

// advance makes the move, and reports whether the loop has changed since it was saved.
func (d Driver) advance(ctx context.Context, site Site, l *loop.Loop) (unsaved bool, err error) {
	switch l.Phase {
	case loop.Gating:
		return true, site.Gate(ctx, l)
	case loop.Freezing:
		return true, site.Freeze(ctx, l)
	case loop.Confirming:
		return true, site.Confirm(ctx, l)
	default:
		if finished, err := d.collect(ctx, site, l); finished || err != nil {
			return true, err
		}
		return false, d.register(ctx, site, l)
	}
}
