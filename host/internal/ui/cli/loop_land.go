package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/review"
)

type loopLandOptions struct {
	branch string

	out     *printer
	environ []string
	loops   review.Driver
}

func loopLandCommand(f *factory) *cobra.Command {
	o := loopLandOptions{out: f.out, environ: f.environ}
	cmd := &cobra.Command{
		Use:     "land [ID]",
		Short:   "Make a branch of exactly the tree that passed",
		Example: "  mam loop land --branch parser-tabs",
	}
	cmd.Flags().StringVar(&o.branch, "branch", "", "the new branch's `NAME`")
	f.onOwnLoop(cmd, ordinary, "mam task land", func(ctx context.Context, c *core.Core, l loop.Loop) error {
		o.loops = c.Loops
		return o.run(ctx, l)
	})
	return cmd
}

func (o loopLandOptions) run(ctx context.Context, l loop.Loop) error {
	if o.branch == "" {
		return errors.New("name the new branch with --branch")
	}
	landed, err := o.loops.Land(ctx, l, o.branch, o.environ)
	if err != nil {
		return err
	}
	o.out.say("The branch %s has the work that passed. Your checkout and index are as they were.", o.branch)
	return o.out.print(struct {
		LoopID loop.ID `json:"loop_id"`
		Branch string  `json:"branch"`
		Commit string  `json:"commit"`
		Tree   string  `json:"tree"`
	}{l.ID, o.branch, string(landed.Commit), string(landed.Tree)}, line(landed.Commit))
}
