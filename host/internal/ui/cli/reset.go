package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/reset"
)

// onboardingWait is how long a reset stays for its onboarding jobs. Later jobs queue behind them anyway.
const onboardingWait = 20 * time.Second

func (a *app) resetCommand() *cobra.Command {
	var all, keep, dryRun bool
	var consent consentFlag
	cmd := &cobra.Command{
		Use:   "reset NAME... | --all",
		Short: "Give sessions fresh conversations, and erase their old ones",
		Long: "Give sessions fresh conversations, and erase their old ones.\nWith no name, " +
			"finish the resets of this workspace that were cut short.",
		Example: "  mam reset creator-claude-01 --dry-run\n  mam reset --all --keep-conversation",
	}
	cmd.Flags().BoolVar(&all, "all", false, "every session of this workspace")
	cmd.Flags().BoolVar(&keep, "keep-conversation", false, "leave the old conversations with the agent")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the plan, and change nothing")
	consent.add(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, names []string) (err error) {
		r := a.Resetter(a.Terms(job.Terms{}), func(step string) { a.say("%s", step) })
		var sessions []session.Session
		if all || len(names) > 0 {
			sessions, err = a.selectSessions(ctx, slices.Compact(slices.Sorted(slices.Values(names))))
		} else {
			sessions, err = r.Unfinished(ctx, a.Place.Workspace)
		}
		switch {
		case err != nil:
			return err
		case all && len(names) > 0, !all && len(sessions) == 0:
			return usageError(cmd, errors.New("name the sessions, or give --all"))
		case len(sessions) == 0:
			a.say("This workspace has no sessions.")
			return a.print([]view.Reset{}, nil)
		}
		plans, err := r.Plan(ctx, sessions, keep)
		if err != nil {
			return err
		}
		if dryRun || !consent.given {
			a.sayResetPlans(plans)
		}
		if dryRun {
			a.say("This is a dry run: nothing was changed.")
			err := a.print(view.All(plans, view.OfResetPlan), nil)
			for _, p := range plans {
				err = errors.Join(err, p.Held)
			}
			return err
		}
		if !keep {
			if err := consent.ask(ctx, a, fmt.Sprintf("Reset %s? What is erased is gone for good.",
				count(len(plans), "session"))); err != nil {
				return err
			}
		}
		if left, err := a.leaveFirst(sessions...); left {
			return err
		}
		outcomes, err := r.Run(ctx, plans, keep)
		if len(outcomes) == 0 {
			return err
		}
		return a.concludeReset(ctx, outcomes, err)
	})
	return cmd
}

func (a *app) sayResetPlans(plans []reset.Plan) {
	for _, p := range plans {
		s := p.Session
		a.say("%s: stop it, start %s afresh in %s, and send an onboarding job", s.Name, s.Spec.Agent, s.Spec.Folder)
		if p.Unfinished {
			a.say("  this finishes a reset that was cut short")
		}
		for _, id := range p.Erase {
			a.say("  erase conversation %s", id)
		}
		for _, k := range p.Kept {
			a.say("  keep conversation %s: %s", k.ID, k.Reason)
		}
		for _, left := range p.Foreseen.Residue {
			a.say("  Residue: %s\n    %s", left.Path, left.Reason)
		}
		if p.Held != nil {
			a.say("  an old conversation is in use, and would be left")
		}
	}
}

// concludeReset runs once the fences are down, since it may wait for a person or a model.
func (a *app) concludeReset(ctx context.Context, outcomes []reset.Outcome, failure error) error {
	code := Done
	var onboarding []job.ID
	for i := range outcomes {
		o := &outcomes[i]
		code = cmp.Or(code, a.sayResetPurges(*o))
		if o.Onboarding == "" {
			o.Err = fmt.Errorf("%w\nThe reset of %s is unfinished. Finish it with: mam reset %[2]s", o.Err,
				o.Session.Name)
		} else if _, o.Err = a.pastDialogs(ctx, o.Session, o.Err); o.Err == nil {
			a.say("%s is ready, on a fresh conversation.", o.Session.Name)
			onboarding = append(onboarding, o.Onboarding)
		}
		failure = errors.Join(failure, o.PurgeErr, o.Err)
	}
	failure = errors.Join(failure, a.awaitOnboarding(ctx, onboarding), a.print(view.All(outcomes, view.OfReset), nil))
	if failure != nil {
		return failure
	}
	return code
}

func (a *app) sayResetPurges(o reset.Outcome) Code {
	code := Done
	a.sayKept(o.Kept)
	for _, p := range view.OfReset(o).Purges {
		a.sayLeft(p)
		if len(p.Residual) > 0 {
			code = Residue
			for _, id := range p.ConversationIDs {
				a.say("Deal with the residue, and run: mam conversation purge %s", id)
			}
		}
	}
	return code
}

func (a *app) awaitOnboarding(ctx context.Context, ids []job.ID) error {
	if len(ids) == 0 {
		return nil
	}
	a.say("Waiting up to %s for the onboarding. Ctrl-C cancels nothing.", onboardingWait)
	jobs, err := a.Supervisor.Wait(ctx, supervisor.Wait{Jobs: ids, For: onboardingWait})
	for _, j := range jobs {
		switch {
		case j.ID == "":
		case j.Open():
			a.say("%s is still onboarding, and new jobs queue behind that. Wait with: mam job wait %s", j.To, j.ID)
		case j.Status != job.Completed:
			err = errors.Join(err, fmt.Errorf("%s was reset, but its onboarding ended as %s. See why with: "+
				"mam job show %s", j.To, view.Ending(j), j.ID))
		}
	}
	return err
}
