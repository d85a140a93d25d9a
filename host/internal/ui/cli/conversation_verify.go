package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

type conversationVerifyOptions struct {
	out    *printer
	folder string
}

func conversationVerifyCommand(f *factory, agent *string) *cobra.Command {
	return &cobra.Command{
		Use:     "verify ID",
		Short:   "Check that a conversation is stored and belongs to this folder",
		Example: "  mam conversation verify " + exampleConversation,
		Args:    checked(cobra.ExactArgs(1)),
		RunE: f.onConversation(agent, func(_ context.Context, c *core.Core, found purge.Conversation) error {
			return conversationVerifyOptions{out: f.out, folder: c.Place.Folder}.run(found)
		}),
	}
}

func (o conversationVerifyOptions) run(found purge.Conversation) error {
	if err := o.out.print(view.OfVerification(found), nil); err != nil {
		return err
	}
	switch {
	case !found.Adapter.Description.SeesRecords():
		return fmt.Errorf("mam cannot check the conversations of %s, since no adapter of its own reads them",
			found.Agent)
	case !found.Exists:
		return fmt.Errorf("%s has no conversation %s that could be resumed", found.Agent, found.ID)
	case found.Belongs == sdk.No:
		return fmt.Errorf("conversation %s belongs to %s, not to %s", found.ID, found.Folder, o.folder)
	}
	return nil
}
