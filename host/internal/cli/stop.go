package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/view"
)

func (a *app) stopCommand() *cobra.Command {
	var reason string
	var erase, removeWorktree bool
	var consent consentFlag
	cmd := &cobra.Command{
		Use:     "stop NAME",
		Short:   "End a session's agent and its open jobs, and keep it resumable",
		Example: "  mam stop creator-claude-01 --reason \"done for today\"\n  mam stop creator-claude-01 --purge-conversation",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onSession(func(ctx context.Context, s session.Session) error {
			if removeWorktree && !s.Spec.HasWorktree() {
				return fmt.Errorf("mam made no worktree for %s, so nothing was changed: stop it without --remove-worktree", s.Name)
			}
			if erase {
				if err := consent.ask(ctx, a, fmt.Sprintf("Stop %s, and erase for good every conversation that began in it?", s.Name)); err != nil {
					return err
				}
			}
			if left, err := a.leaveFirst(s); left {
				return err
			}
			if erase {
				return a.stopAndPurge(ctx, s, reason)
			}
			s, err := a.stop(ctx, s, reason, true)
			if err != nil {
				return err
			}
			if removeWorktree {
				if err := a.removeWorktree(ctx, s); err != nil {
					return err
				}
			}
			return a.print(a.viewOf(ctx, s), nil)
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` that status --json shows")
	cmd.Flags().BoolVar(&erase, "purge-conversation", false, "then erase the conversations that began in the session, and remove the session")
	cmd.Flags().BoolVar(&removeWorktree, "remove-worktree", false, "then remove the session's worktree and branch, unless they hold uncommitted or unmerged work")
	consent.add(cmd)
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
	switch {
	case stopped.Already:
		a.say("%s was already stopped.", s.Name)
	case resumable:
		a.say("%s is stopped. Reopen it with: mam resume %[1]s%s", s.Name, a.elsewhere(s.Workspace))
	}
	return stopped.Session, nil
}

func (a *app) removeWorktree(ctx context.Context, s session.Session) error {
	err := a.Sessions.RemoveWorktree(ctx, s)
	if err == nil {
		a.say("The worktree %s is removed.", s.Spec.Folder)
	}
	return err
}

func (a *app) stopAndPurge(ctx context.Context, s session.Session, reason string) error {
	a.json = true
	s, err := a.stop(ctx, s, reason, false)
	if err != nil {
		return err
	}
	report, kept, err := a.Purger.EraseSession(ctx, s)
	if err == nil && len(report.Residue) == 0 {
		if s.Spec.HasWorktree() {
			if kept := a.removeWorktree(ctx, s); kept != nil {
				a.warn("%v", kept)
			}
		}
		err = a.Purger.Forget(ctx, s)
	}
	done := view.OfSessionPurge(s, report, kept, err == nil && len(report.Residue) == 0)
	for _, k := range kept {
		a.say("Conversation %s is kept: %s.", k.ID, k.Reason)
	}
	code := a.sayPurged(done.Purge)
	if done.SessionRemoved {
		a.say("%s is stopped and removed.", s.Name)
	} else {
		a.say("%s is stopped, and stays registered.", s.Name)
	}
	if err = errors.Join(err, a.print(done, nil)); err != nil {
		return err
	}
	return code
}
