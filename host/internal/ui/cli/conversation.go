package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/sdk"
)

// conversationCommand's commands share --agent, and always print JSON.
func conversationCommand(f *factory) *cobra.Command {
	var agent string
	cmd := family("conversation", "List, check and erase the agents' own conversations",
		"  mam conversation list\n  mam conversation purge "+exampleConversation+" --dry-run",
		conversationListCommand(f, &agent),
		conversationVerifyCommand(f, &agent),
		conversationInUseCommand(f, &agent),
		conversationPurgeCommand(f, &agent),
	)
	cmd.PersistentFlags().StringVar(&agent, "agent", "",
		"the agent's `NAME` (default: whichever has a trace of the id)")
	cmd.PersistentPreRun = func(*cobra.Command, []string) { f.out.json = true }
	return cmd
}

const exampleConversation = "5f0c2b1e-7a3d-4c58-9e21-0b6d8f4a7c13"

// onConversation runs a command whose one argument is a conversation's id.
func (f *factory) onConversation(agent *string, run func(context.Context, *core.Core, purge.Conversation) error) runE {
	return f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
		query := purge.Query{Agent: *agent, Folder: c.Place.Folder}
		found, err := c.Purger.Find(ctx, sdk.ConversationID(args[0]), query)
		if err != nil {
			return err
		}
		return run(ctx, c, found)
	})
}
