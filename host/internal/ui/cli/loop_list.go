package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

type loopListOptions struct {
	scope scopeFlag

	out       *printer
	workspace string
	registry  *registry.Registry
}

func loopListCommand(f *factory) *cobra.Command {
	o := loopListOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the loops, oldest first",
		Example: "  mam loop list",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.registry = c.Registry
			return o.run(ctx)
		}),
	}
	o.scope.add(cmd)
	return cmd
}

func (o loopListOptions) run(ctx context.Context) error {
	loops, err := o.registry.Loops(ctx, o.scope.or(o.workspace))
	if err != nil {
		return err
	}
	return o.out.print(view.All(loops, view.OfLoop), func(w io.Writer) {
		rows := [][]string{{"LOOP", "STATUS", "ROUND", "CREATOR", "TASK", "WORKSPACE"}}
		for _, l := range loops {
			rows = append(rows, []string{
				string(l.ID), string(l.Status), fmt.Sprintf("%d/%d", l.Round(), l.MaxRounds),
				string(l.Team.Creator), text.Line(l.Title, 40), l.Workspace,
			})
		}
		table(w, dropLastColumn(rows, !o.scope.all))
	})
}
