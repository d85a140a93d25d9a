package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

type conversationInUseOptions struct {
	out     *printer
	console *pane.Console
}

func conversationInUseCommand(f *factory, agent *string) *cobra.Command {
	return &cobra.Command{
		Use:     "in-use ID",
		Short:   "Say who holds a conversation; exit 4 unless it is certainly free",
		Example: "  mam conversation in-use " + exampleConversation,
		Args:    checked(cobra.ExactArgs(1)),
		RunE: f.onConversation(agent, func(ctx context.Context, c *core.Core, found purge.Conversation) error {
			return conversationInUseOptions{out: f.out, console: c.Console}.run(ctx, found)
		}),
	}
}

func (o conversationInUseOptions) run(ctx context.Context, found purge.Conversation) error {
	use := sdk.Use{InUse: sdk.No}
	refusal := o.console.Free(ctx, found.Adapter, found.ID, 0)
	if held, isHeld := errors.AsType[*pane.HeldError](refusal); isHeld {
		use = held.Use
	} else if refusal != nil {
		return refusal
	}
	return cmp.Or(o.out.print(view.OfUse(found, use), nil), refusal)
}
