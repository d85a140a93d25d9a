package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// closeWait is how long a dialog that has been answered gets to close.
const closeWait = 5 * time.Second

// Answer gives a person's answer to a dialog, which it knows by its ID. Unless a new look shows that
// very dialog, it touches nothing and returns [ErrChanged].
func (c *Console) Answer(ctx context.Context, s session.Session, dialog sdk.Dialog, answer string) error {
	// An agent that the user started has no records of its own to lock.
	unlock, err := proc.Lock(ctx, cmp.Or(s.Run.Dir, c.registry.Dir()), 3*closeWait)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	}
	if err != nil {
		return fmt.Errorf("another command is answering %s, so try again: %w", s.Name, err)
	}
	defer unlock()
	if err := c.answer(ctx, s, dialog, answer); err != nil {
		return err
	}
	// Until the agent has taken the answer, a second one would see the same dialog, and land on the next.
	proc.Poll(ctx, closeWait, func() bool { return !c.Look(ctx, s).Asks(dialog) })
	return nil
}

func (c *Console) answer(ctx context.Context, s session.Session, dialog sdk.Dialog, answer string) error {
	looks, panes := c.observe(ctx, []session.Session{s}, scanOf(s))
	look := looks[0]
	switch {
	case look.Err != nil:
		return fmt.Errorf("%w, or cannot be read: %w", ErrChanged, look.Err)
	case !look.Asks(dialog):
		return ErrChanged
	case !look.Dialog.TakesText && !slices.Contains(look.Dialog.Choices, answer):
		return fmt.Errorf("the dialog of %s does not take %.80q: answer it in the pane, with `mam attach %[1]s`",
			s.Name, answer)
	}
	agent, err := c.Adapter(ctx, s)
	if err != nil {
		return err
	}
	plan, err := agent.Answer(ctx, sdk.AnswerRequest{Pane: panes[0], Answer: answer})
	if err != nil {
		return err
	}
	if len(plan.Reply) == 0 {
		return c.strike(ctx, s, look, plan.Keys, func(now session.Look) bool { return now.Asks(dialog) })
	}
	err = spool.In(s.Run.Dir).Reply(look.Dialog.Hook, plan.Reply)
	if errors.Is(err, spool.ErrNotWaiting) {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	return err
}
