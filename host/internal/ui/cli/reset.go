package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/reset"
)

// onboardingWait is how long a reset stays for its onboarding jobs. Later jobs queue behind them anyway.
const onboardingWait = 20 * time.Second

type resetOptions struct {
	all, keep, dryRun bool
	consent           consentFlag
	cmd               *cobra.Command

	out       *printer
	workspace string
	registry  *registry.Registry
	resetter  *reset.Resetter
	waiter    supervisor.Waiter
	usher     usher
	detacher  detacher
}

func resetCommand(f *factory) *cobra.Command {
	o := resetOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "reset NAME... | --all",
		Short: "Give sessions fresh conversations, and erase their old ones",
		Long: "Give sessions fresh conversations, and erase their old ones.\nWith no name, " +
			"finish the resets of this workspace that were cut short.",
		Example: "  mam reset creator-claude-01 --dry-run\n  mam reset --all --keep-conversation",

		ValidArgsFunction: f.completer(sessionNames),
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, names []string) error {
			o.workspace = c.Place.Workspace
			o.registry = c.Registry
			o.resetter = c.Resetter(c.Terms(job.Terms{}), func(step string) { f.out.say("%s", step) })
			o.waiter = c.Supervisor
			o.usher = f.usher(c.Sessions)
			o.detacher = f.detacher(c.Mam)
			return o.run(ctx, names)
		}),
	}
	o.cmd = cmd
	cmd.Flags().BoolVar(&o.all, "all", false, "every session of this workspace")
	cmd.Flags().BoolVar(&o.keep, "keep-conversation", false, "leave the old conversations with the agent")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the plan, and change nothing")
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o resetOptions) run(ctx context.Context, names []string) error {
	sessions, err := o.chosen(ctx, names)
	switch {
	case err != nil:
		return err
	case o.all && len(names) > 0, !o.all && len(sessions) == 0:
		return usageError(o.cmd, errNameOrAll)
	case len(sessions) == 0:
		o.out.say("This workspace has no sessions.")
		return o.out.print([]view.Reset{}, nil)
	}
	plans, err := o.resetter.Plan(ctx, sessions, o.keep)
	if err != nil {
		return err
	}
	if o.dryRun || !o.consent.given {
		sayResetPlans(o.out, plans)
	}
	if o.dryRun {
		return o.printPlans(plans)
	}
	if !o.keep {
		question := fmt.Sprintf("Reset %s? What is erased is gone for good.", text.Count(len(plans), "session"))
		if err := o.consent.ask(ctx, question); err != nil {
			return err
		}
	}
	left, err := o.detacher.leaveFirst(sessions...)
	if left {
		return err
	}
	outcomes, err := o.resetter.Run(ctx, plans, o.keep)
	if len(outcomes) == 0 {
		return err
	}
	return o.conclude(ctx, outcomes, err)
}

func (o resetOptions) chosen(ctx context.Context, names []string) ([]session.Session, error) {
	if !o.all && len(names) == 0 {
		return o.resetter.Unfinished(ctx, o.workspace)
	}
	return selectSessions(ctx, o.registry, o.workspace, slices.Compact(slices.Sorted(slices.Values(names))))
}

func (o resetOptions) printPlans(plans []reset.Plan) error {
	o.out.say("This is a dry run: nothing was changed.")
	err := o.out.print(view.All(plans, view.OfResetPlan), nil)
	for _, p := range plans {
		err = errors.Join(err, p.Held)
	}
	return err
}

func sayResetPlans(out *printer, plans []reset.Plan) {
	for _, p := range plans {
		s := p.Session
		out.say("%s: stop it, start %s afresh in %s, and send an onboarding job", s.Name, s.Spec.Agent, s.Spec.Folder)
		if p.Unfinished {
			out.say("  this finishes a reset that was cut short")
		}
		for _, id := range p.Erase {
			out.say("  erase conversation %s", id)
		}
		for _, k := range p.Kept {
			out.say("  keep conversation %s: %s", k.ID, k.Reason)
		}
		for _, left := range p.Foreseen.Residue {
			out.say("  Residue: %s\n    %s", left.Path, left.Reason)
		}
		if p.Held != nil {
			out.say("  an old conversation is in use, and would be left")
		}
	}
}

// conclude runs once the fences are down, since it may wait for a person or a model.
func (o resetOptions) conclude(ctx context.Context, outcomes []reset.Outcome, failure error) error {
	code := Done
	var onboarding []job.ID
	for i := range outcomes {
		r := &outcomes[i]
		name := r.Session.Name
		code = cmp.Or(code, sayResetPurges(o.out, *r))
		if r.Onboarding == "" {
			r.Err = fmt.Errorf("%w\nThe reset of %s is unfinished. Finish it with: mam reset %[2]s", r.Err, name)
		} else {
			_, r.Err = o.usher.pastDialogs(ctx, r.Session, r.Err)
		}
		if r.Err == nil {
			o.out.say("%s is ready, on a fresh conversation.", name)
			onboarding = append(onboarding, r.Onboarding)
		}
		failure = errors.Join(failure, r.PurgeErr, r.Err)
	}
	failure = errors.Join(failure, o.awaitOnboarding(ctx, onboarding))
	failure = errors.Join(failure, o.out.print(view.All(outcomes, view.OfReset), nil))
	if failure != nil {
		return failure
	}
	return code
}

func sayResetPurges(out *printer, o reset.Outcome) Code {
	code := Done
	sayKept(out, o.Kept)
	for _, p := range view.OfReset(o).Purges {
		sayLeft(out, p)
		if len(p.Residual) > 0 {
			code = Residue
			for _, id := range p.ConversationIDs {
				out.say("Deal with the residue, and run: mam conversation purge %s", id)
			}
		}
	}
	return code
}

func (o resetOptions) awaitOnboarding(ctx context.Context, ids []job.ID) error {
	if len(ids) == 0 {
		return nil
	}
	o.out.say("Waiting up to %s for the onboarding. Ctrl-C cancels nothing.", onboardingWait)
	jobs, err := o.waiter.Wait(ctx, supervisor.Wait{Jobs: ids, For: onboardingWait})
	for _, j := range jobs {
		switch {
		case j.ID == "":
		case j.Open():
			o.out.say("%s is still onboarding, and new jobs queue behind that. Wait with: mam job wait %s", j.To, j.ID)
		case j.Status != job.Completed:
			failed := fmt.Errorf("%s was reset, but its onboarding ended as %s. See why with: mam job show %s",
				j.To, view.Ending(j), j.ID)
			err = errors.Join(err, failed)
		}
	}
	return err
}
