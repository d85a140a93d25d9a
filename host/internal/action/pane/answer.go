package pane

import (
	"context"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Answer gives a person's answer to a dialog, which it knows by its ID. Unless a new look shows that
// very dialog, it touches nothing and returns [ErrChanged].
func (c *Console) Answer(ctx context.Context, s session.Session, dialog sdk.Dialog, answer string) error {
	looks, panes := c.observe(ctx, []session.Session{s}, proc.Scan)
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
	return c.strike(ctx, s, look, plan.Keys, func(now session.Look) bool { return now.Asks(dialog) })
}
