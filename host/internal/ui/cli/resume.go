package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) resumeCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "resume NAME... | --all",
		Short:   "Reopen stopped sessions on their own conversations",
		Example: "  mam resume creator-claude-01\n  mam resume --all",
	}
	cmd.Flags().BoolVar(&all, "all", false,
		"every session here that is not running, except those of a finished mam run")
	cmd.RunE = a.connected(func(ctx context.Context, names []string) error {
		if all == (len(names) > 0) {
			return usageError(cmd, errors.New("name the sessions, or give --all"))
		}
		sessions, err := a.selectSessions(ctx, names)
		if err != nil {
			return err
		}
		resumed := []view.Session{}
		var failures []error
		for _, s := range sessions {
			s, err = a.resume(ctx, s)
			if err != nil {
				failures = append(failures, err)
			} else {
				resumed = append(resumed, a.viewOf(ctx, s))
			}
		}
		switch {
		case len(names) != 1:
			failures = append(failures, a.print(resumed, nil))
		case len(resumed) == 1:
			failures = append(failures, a.print(resumed[0], nil))
		}
		return errors.Join(failures...)
	})
	return cmd
}

// selectSessions returns the named sessions of this workspace, or with no names all that are not finished.
func (a *app) selectSessions(ctx context.Context, names []string) ([]session.Session, error) {
	if len(names) == 0 {
		all, err := a.Registry.Sessions(ctx, a.Place.Workspace)
		return slices.DeleteFunc(all, session.Session.Finished), err
	}
	sessions := make([]session.Session, len(names))
	for i, name := range names {
		var err error
		sessions[i], err = a.Registry.SessionNamed(ctx, a.Place.Workspace, session.Name(name))
		if err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

func (a *app) resume(ctx context.Context, s session.Session) (session.Session, error) {
	s, how, err := a.Sessions.Resume(ctx, s)
	s, err = a.pastDialogs(ctx, s, err)
	if err != nil {
		return s, err
	}
	switch how {
	case launch.AlreadyRunning:
		a.say("%s is already running.", s.Name)
	case launch.NeverUsed:
		a.say("%s is ready. Its conversation had no messages to reopen, so it starts empty.", s.Name)
	case launch.Reopened:
		a.say("%s is ready, on conversation %s.", s.Name, s.Conversation().ID)
	}
	return s, nil
}
