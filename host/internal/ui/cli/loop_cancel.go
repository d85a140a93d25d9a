package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/review"
)

type loopCancelOptions struct {
	out   *printer
	loops review.Driver
}

func loopCancelCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel [ID]",
		Short:   "End a loop and its open jobs; the work stays",
		Example: "  mam loop cancel",
	}
	f.onOwnLoop(cmd, rescuing, "mam task cancel ID", func(ctx context.Context, c *core.Core, l loop.Loop) error {
		return loopCancelOptions{out: f.out, loops: c.Loops}.run(ctx, l)
	})
	return cmd
}

func (o loopCancelOptions) run(ctx context.Context, l loop.Loop) error {
	l, err := o.loops.Cancel(ctx, l.ID)
	if err != nil {
		return err
	}
	o.out.say("%s is cancelled. The creator's work is still in %s.", l.ID, l.Checkout)
	return o.out.print(view.OfLoop(l), nil)
}
