package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/workflow/clean"
)

type cleanOptions struct {
	age                        durationFlag
	all, dryRun, conversations bool
	consent                    consentFlag

	out     *printer
	cleaner clean.Cleaner
}

func cleanCommand(f *factory) *cobra.Command {
	o := cleanOptions{out: f.out, age: durationFlag(30 * 24 * time.Hour)}
	cmd := &cobra.Command{
		Use:   "clean [ID]...",
		Short: "Show what mam holds on disk for this workspace, and remove what is finished and old",
		Long: "Show what mam holds on disk for this workspace, and remove what is finished and old: tasks that have " +
			"landed, with their refs, jobs and reports, and the backlog's checkouts. It asks first. Unlanded work " +
			"goes only with a task, loop or checkout that you name, and then nothing else goes. But for --dry-run, " +
			"it is refused in a session's pane.",
		Example: "  mam clean --dry-run\n  mam clean --older-than 7d --conversations --yes\n  mam clean t3",
	}
	cmd.RunE = f.connected(rescuing, func(ctx context.Context, c *core.Core, names []string) error {
		if len(names) > 0 && (o.all || cmd.Flags().Changed("older-than")) {
			return errors.New("what you name goes whatever its age, and nothing else does: " +
				"leave out either the names, or --all and --older-than")
		}
		if !o.dryRun {
			if err := c.RefuseInPane("clean"); err != nil {
				return err
			}
		}
		o.cleaner = c.Cleaner()
		return o.run(ctx, names)
	})
	cmd.Flags().Var(&o.age, "older-than", "how long ago a thing must have ended")
	cmd.Flags().BoolVar(&o.all, "all", false, "all that is finished, however new; unlanded work still stays")
	cmd.Flags().BoolVar(&o.conversations, "conversations", false, "also erase the agents' conversations of those tasks")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what would go, and remove nothing")
	cmd.MarkFlagsMutuallyExclusive("all", "older-than")
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o cleanOptions) run(ctx context.Context, names []string) error {
	if o.all {
		o.age = 0
	}
	req := clean.Request{Before: time.Now().Add(-time.Duration(o.age)), Names: names, Conversations: o.conversations}
	plan, err := o.cleaner.Survey(ctx, req)
	if err != nil {
		return err
	}
	shown := tallyOf(plan, o.dryRun)
	if o.dryRun || len(shown.Removed) == 0 {
		err := o.out.print(shown, func(w io.Writer) { shown.write(w, "CAN GO") })
		o.out.say("%s can be removed.", shown.total("Nothing"))
		return errors.Join(err, o.checkNamed(plan))
	}
	if !o.consent.given {
		plan, err = o.propose(ctx, req, plan)
		if err != nil {
			return err
		}
	}
	err = o.cleaner.Remove(ctx, plan)
	if err != nil && !errors.Is(err, clean.ErrIncomplete) {
		return err
	}
	done := tallyOf(plan, false)
	printErr := o.out.print(done, func(w io.Writer) {
		if o.consent.given || err != nil {
			done.write(w, "REMOVED")
		}
	})
	o.out.say("Removed %s.", done.total("nothing"))
	return errors.Join(printErr, cmp.Or(err, o.checkNamed(plan)))
}

// propose shows a plan and asks. It returns the plan as it is then, since the answer may take any time.
func (o cleanOptions) propose(ctx context.Context, req clean.Request, plan *clean.Plan) (*clean.Plan, error) {
	shown := tallyOf(plan, false)
	var page strings.Builder
	shown.write(&page, "CAN GO")
	o.out.say("%s", page.String())
	question := fmt.Sprintf("Remove %s for good?", shown.total("nothing"))
	if len(req.Names) > 0 {
		question = fmt.Sprintf("Remove %s for good, with any work that was never landed?", shown.total("nothing"))
	}
	if err := o.consent.ask(ctx, question); err != nil {
		return nil, err
	}
	now, err := o.cleaner.Survey(ctx, req)
	if err != nil {
		return nil, err
	}
	return now, plan.Covers(now)
}

func (o cleanOptions) checkNamed(plan *clean.Plan) error {
	i := slices.IndexFunc(plan.Items, func(item *clean.Item) bool { return item.Named && !item.Goes() })
	if i < 0 || o.dryRun {
		return nil
	}
	return fmt.Errorf("%s is kept: %s", plan.Items[i].Name, plan.Items[i].Why)
}
