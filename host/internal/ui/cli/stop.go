package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

type stopOptions struct {
	reason                                string
	erase, forget, removeWorktree, dryRun bool
	consent                               consentFlag

	out      *printer
	sessions *launch.Launcher
	purger   *purge.Purger
	panes    looker
	detacher detacher
}

func stopCommand(f *factory) *cobra.Command {
	o := stopOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "stop NAME",
		Short: "End a session's agent and its open jobs, and keep it resumable",
		Example: "  mam stop creator-claude-01 --reason \"done for today\"\n" +
			"  mam stop creator-claude-01 --purge-conversation --dry-run",
		Args: checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(sessionNames),
		RunE: f.onSession(rescuing|urgent, func(ctx context.Context, c *core.Core, s session.Session) error {
			o.sessions = c.Sessions
			o.purger = c.Purger
			o.panes = c.Sessions.Panes
			o.detacher = f.detacher(c.Mam)
			return o.run(ctx, s)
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
	o.consent.add(cmd, f.streams)
	acceptSessionFlag(cmd)
	return cmd
}

func (o stopOptions) run(ctx context.Context, s session.Session) error {
	var confirmed *purge.Report
	switch {
	case o.removeWorktree && !s.Spec.HasWorktree():
		return fmt.Errorf("mam made no worktree for %s, so nothing was changed: stop it without --remove-worktree",
			s.Name)
	case o.dryRun && !o.erase:
		return errors.New("--dry-run goes with --purge-conversation")
	case o.erase && (o.dryRun || !o.consent.given):
		plan, err := o.proposePurge(ctx, s)
		if err != nil || o.dryRun {
			return err
		}
		confirmed = &plan
	}
	left, err := o.detacher.leaveFirst(s)
	if left {
		return err
	}
	o.out.json = o.out.json || o.erase
	stopped, err := o.sessions.Stop(ctx, s, o.reason)
	if err != nil {
		return err
	}
	sayStopped(o.out, s, stopped, !o.erase && !o.forget)
	if o.erase {
		return o.purgeSession(ctx, stopped.Session, confirmed)
	}
	if err := o.clearAway(ctx, stopped.Session); err != nil {
		return err
	}
	return o.out.print(viewOf(ctx, o.out, o.panes, stopped.Session), nil)
}

func sayStopped(out *printer, s session.Session, stopped launch.Stopped, resumable bool) {
	for _, j := range stopped.Jobs {
		out.say("Job %s was open, and is now %s.", j.ID, j.Status)
	}
	sayShared(out, s.Name, stopped.Shared)
	switch {
	case stopped.Already:
		out.say("%s was already stopped.", s.Name)
	case resumable && s.OfBacklog():
		out.say("%s is stopped. `mam task list` says how its task goes on.", s.Name)
	case resumable:
		out.say("%s is stopped. Reopen it with: mam resume %[1]s%s", s.Name, out.elsewhere(s.Workspace))
	}
}

// clearAway removes what was asked for of a stopped session: its worktree, and then its row.
func (o stopOptions) clearAway(ctx context.Context, s session.Session) error {
	if o.removeWorktree {
		if err := o.sessions.RemoveWorktree(ctx, s); err != nil {
			return err
		}
		o.out.say("The worktree %s is removed.", s.Spec.Folder)
	}
	if !o.erase && !o.forget {
		return nil
	}
	if err := o.purger.Forget(ctx, s); err != nil {
		return err
	}
	o.out.say("%s is stopped and removed.", s.Name)
	if _, err := os.Stat(s.Spec.Folder); err == nil && s.Spec.HasWorktree() {
		o.out.say("Its worktree is kept, on the branch %s. Remove it with: git worktree remove %s",
			s.Spec.Worktree.Branch, text.Quote(s.Spec.Folder))
	}
	return nil
}

// proposePurge shows the plan, and then asks unless this is a dry run.
func (o stopOptions) proposePurge(ctx context.Context, s session.Session) (purge.Report, error) {
	o.out.json = true
	plan, kept, err := o.purger.PlanSession(ctx, s)
	if err != nil {
		return plan, orForget(s, err)
	}
	planned := view.OfSessionPurge(s, plan, kept, true)
	sayPlan(o.out, planned.Purge)
	sayKept(o.out, kept)
	if o.dryRun && o.removeWorktree {
		return plan, errors.Join(o.out.print(planned, nil), o.sessions.CanRemoveWorktree(ctx, s))
	}
	if o.dryRun {
		return plan, o.out.print(planned, nil)
	}
	question := fmt.Sprintf("Stop %s, and erase for good every conversation that began in it?", s.Name)
	return plan, o.consent.ask(ctx, question)
}

func (o stopOptions) purgeSession(ctx context.Context, s session.Session, confirmed *purge.Report) error {
	erased, kept, err := o.purger.EraseSession(ctx, s, confirmed)
	done := view.OfSessionPurge(s, erased, kept, false)
	sayKept(o.out, kept)
	code := sayPurged(o.out, done.Purge)
	err = orForget(s, err)
	if err == nil && code == Done {
		err = o.clearAway(ctx, s)
		done.SessionRemoved = err == nil
	}
	if !done.SessionRemoved {
		o.out.say("%s is stopped, and stays registered.", s.Name)
	}
	if code == Residue {
		o.out.say("To accept the residue, remove the session with: mam stop %s --forget", s.Name)
	}
	err = errors.Join(err, o.out.print(done, nil))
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
