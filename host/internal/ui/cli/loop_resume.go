package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/review"
)

type loopResumeOptions struct {
	resumption   loop.Resumption
	reviewers    []string
	detach, asIs bool

	loops    review.Driver
	follower loopFollower
}

func loopResumeCommand(f *factory) *cobra.Command {
	var o loopResumeOptions
	cmd := &cobra.Command{
		Use:     "resume [ID]",
		Short:   "Go on with a loop that has paused or spent its rounds",
		Example: "  mam loop resume --max-loop 5",
	}
	cmd.Flags().StringSliceVar(&o.reviewers, "reviewer", nil,
		"the reviewers' `NAME`s from now on; verdicts given for the present tree are kept")
	cmd.Flags().IntVar(&o.resumption.MaxRounds, "max-loop", 0, "allow `N` rounds in all")
	cmd.Flags().StringVar(&o.resumption.Ruling, "ruling", "", "your ruling on a dispute, as `TEXT`")
	cmd.Flags().BoolVar(&o.asIs, "as-is", false,
		"freeze the creator's checkout as it stands, in spite of the doubt on which the loop has paused")
	cmd.Flags().BoolVar(&o.detach, "detach", false, "do not wait")
	f.onOwnLoop(cmd, ordinary, "mam task release ID", func(ctx context.Context, c *core.Core, l loop.Loop) error {
		o.loops = c.Loops
		o.follower = f.loopFollower(c)
		return o.run(ctx, l)
	})
	return cmd
}

func (o loopResumeOptions) run(ctx context.Context, l loop.Loop) error {
	o.resumption.Reviewers = names(o.reviewers)
	l, err := o.loops.Resume(ctx, l.ID, o.resumption, o.asIs)
	if err != nil {
		return err
	}
	return o.follower.goOn(ctx, l, o.detach)
}
