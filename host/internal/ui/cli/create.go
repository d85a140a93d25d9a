package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/session"
)

type createOptions struct {
	agent sessionFlags

	out      *printer
	place    git.Place
	sessions *launch.Launcher
	panes    looker
	usher    usher
}

func createCommand(f *factory) *cobra.Command {
	o := createOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "create [NAME] --agent A [-- AGENT ARGS]",
		Short: "Start an agent in a pane, and return when it is ready for jobs",
		Example: `  mam create --agent claude --role reviewer
  mam create night-shift --agent claude --permissions auto -- --add-dir ../docs`,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.place = c.Place
			o.sessions = c.Sessions
			o.panes = c.Sessions.Panes
			o.usher = f.usher(c.Sessions)
			return o.run(ctx, args)
		}),
	}
	o.agent.add(cmd)
	return cmd
}

func (o createOptions) run(ctx context.Context, args []string) error {
	req, names, err := o.agent.resolve(o.place, args)
	switch {
	case err != nil:
		return err
	case len(names) > 1:
		return usageError(o.agent.cmd, errors.New("a session has one name; the agent's own arguments go after --"))
	case len(names) == 1:
		req.Name, err = session.ParseName(names[0])
		if err != nil {
			return err
		}
	}
	s, err := createSession(ctx, o.out, o.sessions, req)
	s, err = o.usher.pastDialogs(ctx, s, err)
	if err != nil {
		return err
	}
	o.out.say("%s is ready. Give it a job with: mam job submit --to %[1]s --prompt \"...\" --wait", s.Name)
	return o.out.print(viewOf(ctx, o.out, o.panes, s), line(s.Name))
}

func createSession(ctx context.Context, out *printer, l *launch.Launcher, req launch.Request) (session.Session, error) {
	s, err := l.Create(ctx, req)
	if err == nil && s.Spec.HasWorktree() {
		out.say("%s works on the branch %s, in %s", s.Name, s.Spec.Worktree.Branch, s.Spec.Folder)
	}
	return s, err
}
