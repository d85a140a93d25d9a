package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

type resumeOptions struct {
	all bool

	out       *printer
	workspace string
	registry  *registry.Registry
	sessions  *launch.Launcher
	panes     looker
	usher     usher
}

func resumeCommand(f *factory) *cobra.Command {
	o := resumeOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "resume NAME... | --all",
		Short:   "Reopen stopped sessions on their own conversations",
		Example: "  mam resume creator-claude-01\n  mam resume --all",

		ValidArgsFunction: f.completer(sessionNames),
	}
	cmd.Flags().BoolVar(&o.all, "all", false,
		"every session here that is not running, except those of a finished mam run")
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, names []string) error {
		if o.all == (len(names) > 0) {
			return usageError(cmd, errNameOrAll)
		}
		o.workspace = c.Place.Workspace
		o.registry = c.Registry
		o.sessions = c.Sessions
		o.panes = c.Sessions.Panes
		o.usher = f.usher(c.Sessions)
		return o.run(ctx, names)
	})
	return cmd
}

var errNameOrAll = errors.New("name the sessions, or give --all")

func (o resumeOptions) run(ctx context.Context, names []string) error {
	sessions, err := selectSessions(ctx, o.registry, o.workspace, names)
	if err != nil {
		return err
	}
	resumed := []view.Session{}
	var failures []error
	for _, s := range sessions {
		s, err = o.resume(ctx, s)
		if err != nil {
			failures = append(failures, err)
		} else {
			resumed = append(resumed, viewOf(ctx, o.out, o.panes, s))
		}
	}
	switch {
	case len(names) != 1:
		failures = append(failures, o.out.print(resumed, nil))
	case len(resumed) == 1:
		failures = append(failures, o.out.print(resumed[0], nil))
	}
	return errors.Join(failures...)
}

func (o resumeOptions) resume(ctx context.Context, s session.Session) (session.Session, error) {
	s, how, err := o.sessions.Resume(ctx, s)
	s, err = o.usher.pastDialogs(ctx, s, err)
	if err != nil {
		return s, err
	}
	switch how {
	case launch.AlreadyRunning:
		o.out.say("%s is already running.", s.Name)
	case launch.NeverUsed:
		o.out.say("%s is ready. Its conversation had no messages to reopen, so it starts empty.", s.Name)
	case launch.Reopened:
		o.out.say("%s is ready, on conversation %s.", s.Name, s.Conversation().ID)
	}
	return s, nil
}
