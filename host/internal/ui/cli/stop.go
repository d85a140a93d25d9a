package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

type stopOptions struct {
	reason                                string
	erase, forget, removeWorktree, dryRun bool
	consent                               consentFlag
}

func (a *app) stopCommand() *cobra.Command {
	var o stopOptions
	cmd := &cobra.Command{
		Use:   "stop NAME",
		Short: "End a session's agent and its open jobs, and keep it resumable",
		Example: "  mam stop creator-claude-01 --reason \"done for today\"\n" +
			"  mam stop creator-claude-01 --purge-conversation --dry-run",
		Args: checked(cobra.ExactArgs(1)),
		RunE: a.onSession(func(ctx context.Context, s session.Session) error {
			var confirmed *purge.Report
			switch {
			case o.removeWorktree && !s.Spec.HasWorktree():
				return fmt.Errorf("mam made no worktree for %s, so nothing was changed: "+
					"stop it without --remove-worktree", s.Name)
			case o.dryRun && !o.erase:
				return errors.New("--dry-run goes with --purge-conversation")
			case o.erase && (o.dryRun || !o.consent.given):
				plan, err := a.proposePurge(ctx, s, o)
				confirmed = &plan
				if err != nil || o.dryRun {
					return err
				}
			}
			if left, err := a.leaveFirst(s); left {
				return err
			}
			a.json = a.json || o.erase
			s, err := a.stop(ctx, s, o.reason, !o.erase && !o.forget)
			switch {
			case err != nil:
				return err
			case o.erase:
				return a.purgeSession(ctx, s, o, confirmed)
			}
			if err := a.clearAway(ctx, s, o); err != nil {
				return err
			}
			return a.print(a.viewOf(ctx, s), nil)
		}),
	}
	cmd.Flags().StringVar(&o.reason, "reason", "", "why, as `TEXT` that status --json shows")
	cmd.Flags().BoolVar(&o.erase, "purge-conversation", false,
		"then erase the conversations that began in the session, and remove the session")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what --purge-conversation would erase, and change nothing")
	cmd.Flags().BoolVar(&o.forget, "forget", false,
		"then remove the session, and leave its conversations with the agent")
	cmd.Flags().BoolVar(&o.removeWorktree, "remove-worktree", false, "then remove the session's worktree, "+
		"with its ignored files and its branch, unless they hold uncommitted or unmerged work")
	cmd.MarkFlagsMutuallyExclusive("purge-conversation", "forget")
	o.consent.add(cmd)
	acceptSessionFlag(cmd)
	return cmd
}

func (a *app) stop(ctx context.Context, s session.Session, reason string, resumable bool) (session.Session, error) {
	stopped, err := a.Sessions.Stop(ctx, s, reason)
	if err != nil {
		return s, err
	}
	for _, j := range stopped.Jobs {
		a.say("Job %s was open, and is now %s.", j.ID, j.Status)
	}
	a.sayShared(s.Name, stopped.Shared)
	switch {
	case stopped.Already:
		a.say("%s was already stopped.", s.Name)
	case resumable:
		a.say("%s is stopped. Reopen it with: mam resume %[1]s%s", s.Name, a.elsewhere(s.Workspace))
	}
	return stopped.Session, nil
}

func (a *app) sayShared(name session.Name, servers []proc.Info) {
	for _, server := range servers {
		a.say("%s had started a server that others may be using, which is left running: pid %d, %s",
			name, server.PID, text.Line(strings.Join(server.Argv(), " "), 120))
	}
}

// clearAway removes what was asked for of a stopped session: its worktree, and then its row.
func (a *app) clearAway(ctx context.Context, s session.Session, o stopOptions) error {
	if o.removeWorktree {
		if err := a.Sessions.RemoveWorktree(ctx, s); err != nil {
			return err
		}
		a.say("The worktree %s is removed.", s.Spec.Folder)
	}
	if !o.erase && !o.forget {
		return nil
	}
	if err := a.Purger.Forget(ctx, s); err != nil {
		return err
	}
	a.say("%s is stopped and removed.", s.Name)
	if _, err := os.Stat(s.Spec.Folder); err == nil && s.Spec.HasWorktree() {
		a.say("Its worktree is kept, on the branch %s. Remove it with: git worktree remove %s", s.Spec.Worktree.Branch,
			text.Quote(s.Spec.Folder))
	}
	return nil
}

// proposePurge shows the plan, and then asks unless this is a dry run.
func (a *app) proposePurge(ctx context.Context, s session.Session, o stopOptions) (purge.Report, error) {
	a.json = true
	plan, kept, err := a.Purger.PlanSession(ctx, s)
	if err != nil {
		return plan, orForget(s, err)
	}
	planned := view.OfSessionPurge(s, plan, kept, true)
	a.sayPlan(planned.Purge)
	a.sayKept(kept)
	if o.dryRun && o.removeWorktree {
		return plan, errors.Join(a.print(planned, nil), a.Sessions.CanRemoveWorktree(ctx, s))
	}
	if o.dryRun {
		return plan, a.print(planned, nil)
	}
	return plan, o.consent.ask(ctx, a,
		fmt.Sprintf("Stop %s, and erase for good every conversation that began in it?", s.Name))
}

func (a *app) purgeSession(ctx context.Context, s session.Session, o stopOptions, confirmed *purge.Report) error {
	report, kept, err := a.Purger.EraseSession(ctx, s, confirmed)
	done := view.OfSessionPurge(s, report, kept, false)
	a.sayKept(kept)
	code := a.sayPurged(done.Purge)
	err = orForget(s, err)
	if err == nil && code == Done {
		err = a.clearAway(ctx, s, o)
		done.SessionRemoved = err == nil
	}
	if !done.SessionRemoved {
		a.say("%s is stopped, and stays registered.", s.Name)
	}
	if code == Residue {
		a.say("To accept the residue, remove the session with: mam stop %s --forget", s.Name)
	}
	err = errors.Join(err, a.print(done, nil))
	if err != nil {
		return err
	}
	return code
}

func orForget(s session.Session, err error) error {
	if errors.Is(err, purge.ErrCannotPurge) {
		return fmt.Errorf("%w\nRemove the session alone with: mam stop %s --forget", err, s.Name)
	}
	return err
}

func (a *app) sayKept(kept []purge.Kept) {
	for _, k := range kept {
		a.say("Conversation %s is kept: %s. Erase it with: mam conversation purge %[1]s", k.ID, k.Reason)
	}
}
