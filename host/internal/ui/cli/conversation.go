package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// conversationCommands share --agent, and always print JSON.
type conversationCommands struct {
	*app
	agent string
}

func (a *app) conversationCommand() *cobra.Command {
	c := &conversationCommands{app: a}
	cmd := family("conversation", "List, check and erase the agents' own conversations",
		"  mam conversation list\n  mam conversation purge 5f0c2b1e-7a3d-4c58-9e21-0b6d8f4a7c13 --dry-run",
		c.list(), c.verify(), c.inUse(), c.purge())
	cmd.PersistentFlags().StringVar(&c.agent, "agent", "",
		"the agent's `NAME` (default: whichever has a trace of the id)")
	cmd.PersistentPreRun = func(*cobra.Command, []string) { a.json = true }
	return cmd
}

func (c *conversationCommands) query() purge.Query {
	return purge.Query{Agent: c.agent, Folder: c.Place.Folder}
}

func (c *conversationCommands) onID(
	use, short string, run func(context.Context, purge.Conversation) error,
) *cobra.Command {
	return &cobra.Command{
		Use: use + " ID", Short: short, Args: checked(cobra.ExactArgs(1)),
		Example: "  mam conversation " + use + " 5f0c2b1e-7a3d-4c58-9e21-0b6d8f4a7c13",
		RunE: c.connected(func(ctx context.Context, args []string) error {
			found, err := c.Purger.Find(ctx, sdk.ConversationID(args[0]), c.query())
			if err != nil {
				return err
			}
			return run(ctx, found)
		}),
	}
}

func (c *conversationCommands) list() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List this folder's conversations, newest first",
		Example: "  mam conversation list --agent claude", Args: noArgs,
		RunE: c.connected(func(ctx context.Context, _ []string) error {
			list, unseen := c.Purger.List(ctx, c.query())
			if err := c.print(view.All(list, view.OfListed), nil); err != nil || unseen == nil {
				return err
			}
			return fmt.Errorf("the list may be incomplete: %w", unseen)
		}),
	}
}

func (c *conversationCommands) verify() *cobra.Command {
	return c.onID("verify", "Check that a conversation is stored and belongs to this folder",
		func(_ context.Context, found purge.Conversation) error {
			switch err := c.print(view.OfVerification(found), nil); {
			case err != nil:
				return err
			case found.Adapter.Description.Can(sdk.NeedsCommand):
				return fmt.Errorf("mam cannot check the conversations of %s, which has no adapter of its own",
					found.Agent)
			case !found.Exists:
				return fmt.Errorf("%s has no conversation %s that could be resumed", found.Agent, found.ID)
			case found.Belongs == sdk.No:
				return fmt.Errorf("conversation %s belongs to %s, not to %s", found.ID, found.Folder, c.Place.Folder)
			}
			return nil
		})
}

func (c *conversationCommands) inUse() *cobra.Command {
	return c.onID("in-use", "Say who holds a conversation; exit 4 unless it is certainly free",
		func(ctx context.Context, found purge.Conversation) error {
			use := sdk.Use{InUse: sdk.No}
			refusal := c.Console.Free(ctx, found.Adapter, found.ID, 0)
			held, isHeld := errors.AsType[*pane.HeldError](refusal)
			if isHeld {
				use = held.Use
			} else if refusal != nil {
				return refusal
			}
			return cmp.Or(c.print(view.OfUse(found, use), nil), refusal)
		})
}

func (c *conversationCommands) purge() *cobra.Command {
	var consent consentFlag
	var dryRun bool
	cmd := c.onID("purge", "Erase one conversation, with its sub-agents, for good",
		func(ctx context.Context, found purge.Conversation) error {
			var confirmed *purge.Report
			if dryRun || !consent.given {
				plan, err := c.Purger.Plan(ctx, found)
				if err != nil {
					return err
				}
				planned := view.OfPurge(found.Agent, plan, true)
				confirmed = &plan
				if found.Folder != "" {
					c.say("It began in %s", text.Line(found.Folder, 400))
				}
				c.sayPlan(planned)
				if dryRun {
					return c.print(planned, nil)
				}
				if err := consent.ask(ctx, c.app,
					fmt.Sprintf("Erase %s's conversation %s for good?", found.Agent, found.ID)); err != nil {
					return err
				}
			}
			report, err := c.Purger.Erase(ctx, found, confirmed)
			if err != nil {
				return err
			}
			if len(report.Planned)+len(report.Residue) == 0 {
				report.Conversations = nil
				c.say("%s has no trace of conversation %s, so nothing was erased.", found.Agent, found.ID)
			}
			for _, other := range found.Copies {
				defer c.say("A copy stays in another home. Erase it with: mam conversation purge %s --agent %s",
					found.ID, other)
			}
			done := view.OfPurge(found.Agent, report, false)
			if err := c.print(done, nil); err != nil {
				return err
			}
			return c.sayPurged(done)
		})
	cmd.Example += " --dry-run"
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the exact plan with sizes, and remove nothing")
	consent.add(cmd)
	return cmd
}

func (a *app) sayPlan(p view.Purge) {
	a.say("The plan is to remove %s, %s in all:", count(len(p.Planned), "item"), size(p.Bytes))
	for _, item := range p.Planned {
		switch {
		case item.Command != nil:
			a.say("  %8s  its %s in %s, by: %s", size(item.Bytes), item.What, item.Path,
				strings.Join(item.Command, " "))
		case item.Target != "":
			a.say("  %8s  %s (%s: only the link, and not %s)", size(item.Bytes), item.Path, item.What, item.Target)
		default:
			a.say("  %8s  %s (%s)", size(item.Bytes), item.Path, item.What)
		}
	}
	a.sayLeft(p)
}

func (a *app) sayLeft(p view.Purge) {
	for _, left := range p.Residual {
		a.say("Residue: %s\n  %s", left.Path, left.Reason)
	}
	if len(p.Shared) > 0 {
		a.say("Traces may stay in %s, listed as \"shared\", which mam leaves alone.",
			count(len(p.Shared), "shared file"))
	}
}

// sayPurged sums up a purge, and returns its exit code.
func (a *app) sayPurged(p view.Purge) Code {
	a.say("Removed %s, %s in all.", count(len(p.Removed), "item"), size(p.Bytes))
	for _, item := range p.Removed {
		if item.Target != "" {
			a.say("Of %s only the link is removed: %s stays.", item.Path, item.Target)
		}
	}
	a.sayLeft(p)
	if len(p.Residual) > 0 {
		a.say("Deal with the residue, and run this again.")
		return Residue
	}
	return Done
}
