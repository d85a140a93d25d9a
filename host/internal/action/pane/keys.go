package pane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Keyboard sends keys to an agent, each only after a look that shows it to be safe.
type Keyboard struct{ Terminal Terminal }

// Terminal is a session's pane, with no safeguards.
type Terminal interface {
	Look(ctx context.Context, s session.Session) session.Look
	// Reading reports whether keys would reach the agent at this very moment.
	Reading(s session.Session) bool
	Type(ctx context.Context, s session.Session, stroke sdk.Stroke) error
}

// terminal is the [Terminal] of a multiplexer.
type terminal struct{ *Console }

func (terminal) Reading(s session.Session) bool {
	agent := s.Run.Agent.Inspect()
	return agent.Life == proc.Alive && agent.Foreground
}

func (terminal) Type(ctx context.Context, s session.Session, stroke sdk.Stroke) error {
	if stroke.Line != "" {
		return Mux(s).Submit(ctx, s.Run.Pane, stroke.Line)
	}
	return Mux(s).Press(ctx, s.Run.Pane, stroke.Key)
}

// ErrChanged means that a key was not sent, because the pane no longer showed what it was meant for.
var ErrChanged = errors.New("the agent's screen has changed")

// NothingSent reports whether an error from [Keyboard.Send] leaves it certain that no key arrived.
func NothingSent(err error) bool {
	return errors.Is(err, ErrChanged) || errors.Is(err, mux.ErrGone) || errors.Is(err, mux.ErrUnreachable)
}

// fresh is how long a look may stand in for a new one.
const fresh = 100 * time.Millisecond

// Send sends one stroke, provided that the agent is in the foreground of its own
// pane, no dialog is open, and fits holds. It looks again unless last is fresh.
func (k Keyboard) Send(
	ctx context.Context, s session.Session, last session.Look, stroke sdk.Stroke, fits func(session.Look) bool,
) error {
	return k.send(ctx, s, last, stroke, unblocked(fits))
}

func unblocked(fits func(session.Look) bool) func(session.Look) bool {
	return func(now session.Look) bool { return now.State != sdk.StateBlocked && fits(now) }
}

func (k Keyboard) send(
	ctx context.Context, s session.Session, last session.Look, stroke sdk.Stroke, fits func(session.Look) bool,
) error {
	look := last
	if time.Since(last.At) > fresh {
		look = k.Terminal.Look(ctx, s)
	}
	switch {
	case look.Err != nil:
		return fmt.Errorf("%w, or cannot be read: %w", ErrChanged, look.Err)
	case !k.Terminal.Reading(s), look.Drift != "":
		return mux.ErrGone
	case !fits(look):
		return ErrChanged
	}
	// A caller that gives up half way would not know what was typed.
	return k.Terminal.Type(context.WithoutCancel(ctx), s, stroke)
}

// Strike sends strokes in turn, with a new look before each.
func (k Keyboard) Strike(
	ctx context.Context, s session.Session, last session.Look, strokes []sdk.Stroke, fits func(session.Look) bool,
) error {
	return k.strike(ctx, s, last, strokes, unblocked(fits))
}

func (k Keyboard) strike(
	ctx context.Context, s session.Session, last session.Look, strokes []sdk.Stroke, fits func(session.Look) bool,
) error {
	for i, stroke := range strokes {
		if err := k.send(ctx, s, last, stroke, fits); err != nil || i == len(strokes)-1 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(stroke.Pause):
		}
		last = session.Look{}
	}
	return nil
}

// Interrupt ends the turn of a working agent.
func (k Keyboard) Interrupt(ctx context.Context, s session.Session, last session.Look) error {
	return k.Strike(ctx, s, last, s.Run.Keys.Interrupt, func(now session.Look) bool { return now.Busy() })
}

// Halt sends the next stroke toward bringing an agent to rest. The adapter chose it for this
// very screen, which may be a sub-agent's view and so count as blocked.
func (k Keyboard) Halt(ctx context.Context, s session.Session, last session.Look) error {
	return k.send(ctx, s, last, last.Halt, func(now session.Look) bool {
		return now.CanHalt() && now.Halt == last.Halt
	})
}

// ClearOwnLine empties a box that holds a line of mam's, and touches nothing else.
func (k Keyboard) ClearOwnLine(ctx context.Context, s session.Session, last session.Look) error {
	line, own := last.OwnLine(s.Typed)
	if !own {
		return ErrChanged
	}
	remains := func(now session.Look) bool { return now.HoldsPartOf(line.Text) }
	// A key may clear only one row of a wrapped line.
	const rows = 6
	for range rows {
		before := last.Box.Text
		if err := k.Strike(ctx, s, last, s.Run.Keys.Clear, remains); err != nil {
			return err
		}
		changed := proc.Poll(ctx, time.Second, func() bool {
			last = k.Terminal.Look(ctx, s)
			return last.Box.Text != before
		})
		if !changed || !remains(last) {
			break
		}
	}
	return nil
}
