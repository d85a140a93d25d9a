package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ui/view"
)

type workerListOptions struct {
	out      *printer
	registry *registry.Registry
}

func workerListCommand(f *factory) *cobra.Command {
	o := workerListOptions{out: f.out}
	return &cobra.Command{
		Use:     "list",
		Short:   "On the origin, list the workers that are enrolled or that a run has asked for",
		Example: "  mam worker list",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.registry = c.Registry
			return o.run(ctx)
		}),
	}
}

func (o workerListOptions) run(ctx context.Context) error {
	workers, err := view.WorkersOf(ctx, o.registry)
	if err != nil {
		return err
	}
	if len(workers) == 0 {
		o.out.say("No worker is known here. Give one a key with: mam worker enrol NAME")
		return o.out.print(workers, nil)
	}
	return o.out.print(workers, func(w io.Writer) {
		rows := [][]string{{"NAME", "KEY", "LAST OFFER", "STATE"}}
		for _, worker := range workers {
			rows = append(rows, []string{
				worker.Name, string(worker.Key), cmp.Or(worker.Offered, "-"), cmp.Or(worker.Detail, "it answers"),
			})
		}
		table(w, rows)
	})
}
