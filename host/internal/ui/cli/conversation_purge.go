package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

type conversationPurgeOptions struct {
	dryRun  bool
	consent consentFlag

	out    *printer
	purger *purge.Purger
}

func conversationPurgeCommand(f *factory, agent *string) *cobra.Command {
	o := conversationPurgeOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "purge ID",
		Short:   "Erase one conversation, with its sub-agents, for good",
		Example: "  mam conversation purge " + exampleConversation + " --dry-run",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: f.onConversation(agent, func(ctx context.Context, c *core.Core, found purge.Conversation) error {
			o.purger = c.Purger
			return o.run(ctx, found)
		}),
	}
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the exact plan with sizes, and remove nothing")
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o conversationPurgeOptions) run(ctx context.Context, found purge.Conversation) error {
	var confirmed *purge.Report
	if o.dryRun || !o.consent.given {
		plan, err := o.propose(ctx, found)
		if err != nil || o.dryRun {
			return err
		}
		confirmed = &plan
	}
	erased, err := o.purger.Erase(ctx, found, confirmed)
	if err != nil {
		return err
	}
	if len(erased.Planned)+len(erased.Residue) == 0 {
		erased.Conversations = nil
		o.out.say("%s has no trace of conversation %s, so nothing was erased.", found.Agent, found.ID)
	}
	for _, other := range found.Copies {
		defer o.out.say("A copy stays in another home. Erase it with: mam conversation purge %s --agent %s",
			found.ID, other)
	}
	done := view.OfPurge(found.Agent, erased, false)
	if err := o.out.print(done, nil); err != nil {
		return err
	}
	return sayPurged(o.out, done)
}

// propose shows the plan, and then asks unless this is a dry run.
func (o conversationPurgeOptions) propose(ctx context.Context, found purge.Conversation) (purge.Report, error) {
	plan, err := o.purger.Plan(ctx, found)
	if err != nil {
		return plan, err
	}
	if found.Folder != "" {
		o.out.say("It began in %s", text.Line(found.Folder, 400))
	}
	planned := view.OfPurge(found.Agent, plan, true)
	sayPlan(o.out, planned)
	if o.dryRun {
		return plan, o.out.print(planned, nil)
	}
	return plan, o.consent.ask(ctx, fmt.Sprintf("Erase %s's conversation %s for good?", found.Agent, found.ID))
}
