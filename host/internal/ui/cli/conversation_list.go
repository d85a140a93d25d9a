package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/view"
)

type conversationListOptions struct {
	out    *printer
	query  purge.Query
	purger *purge.Purger
}

func conversationListCommand(f *factory, agent *string) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this folder's conversations, newest first",
		Example: "  mam conversation list --agent claude",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			query := purge.Query{Agent: *agent, Folder: c.Place.Folder}
			return conversationListOptions{out: f.out, query: query, purger: c.Purger}.run(ctx)
		}),
	}
}

func (o conversationListOptions) run(ctx context.Context) error {
	list, unseen := o.purger.List(ctx, o.query)
	if err := o.out.print(view.All(list, view.OfListed), nil); err != nil || unseen == nil {
		return err
	}
	return fmt.Errorf("the list may be incomplete: %w", unseen)
}
