package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/review"
)

type loopDiffOptions struct {
	out     *printer
	streams Streams
	loops   review.Driver
}

func loopDiffCommand(f *factory) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff [ID]",
		Short:   "Print the work of a loop's last frozen round",
		Example: "  mam loop diff | less",
	}
	f.onLoop(cmd, rescuing, func(ctx context.Context, c *core.Core, l loop.Loop) error {
		return loopDiffOptions{out: f.out, streams: f.streams, loops: c.Loops}.run(ctx, l)
	})
	return cmd
}

func (o loopDiffOptions) run(ctx context.Context, l loop.Loop) error {
	if !o.out.json && !o.streams.OutIsTerminal {
		// A patch has to stay byte for byte.
		return o.loops.Diff(ctx, l, o.streams.Out)
	}
	var diff strings.Builder
	if err := o.loops.Diff(ctx, l, &diff); err != nil {
		return err
	}
	return o.out.print(struct {
		LoopID loop.ID `json:"loop_id"`
		Diff   string  `json:"diff"`
	}{l.ID, diff.String()}, line(diff.String()))
}
