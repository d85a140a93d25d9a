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

type adoptOptions struct {
	agent sessionFlags
	name  string

	out      *printer
	place    git.Place
	sessions *launch.Launcher
	panes    looker
}

func adoptCommand(f *factory) *cobra.Command {
	o := adoptOptions{out: f.out, agent: sessionFlags{anyAgent: true}}
	cmd := &cobra.Command{
		Use:   "adopt PANE [-- AGENT ARGS]",
		Short: "Make a session of an agent that you started yourself",
		Long: "Make a session of an agent that you started yourself. PANE is the pane's id: " +
			"$TMUX_PANE or $HERDR_PANE_ID inside it.\n" +
			"The agent runs on as it is. --model, --permissions and AGENT ARGS apply when the session is next resumed.",
		Example: "  mam adopt %3 --role reviewer",
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.place = c.Place
			o.sessions = c.Sessions
			o.panes = c.Sessions.Panes
			return o.run(ctx, args)
		}),
	}
	o.agent.add(cmd)
	cmd.Flags().StringVar(&o.name, "name", "", "the session's `NAME` (default <roles>-<agent>-NN)")
	return cmd
}

func (o adoptOptions) run(ctx context.Context, args []string) error {
	req, panes, err := o.agent.resolve(o.place, args)
	switch {
	case err != nil:
		return err
	case len(panes) != 1:
		return usageError(o.agent.cmd, errors.New("name one pane"))
	case o.name != "":
		req.Name, err = session.ParseName(o.name)
		if err != nil {
			return err
		}
	}
	s, err := o.sessions.Adopt(ctx, panes[0], req)
	if err != nil {
		return err
	}
	o.out.say("Adopted %s in %s as %s. It keeps its own permissions, so it may ask before it runs `mam report`.\n"+
		"Give it a job with: mam job submit --to %[3]s%s --prompt \"...\" --wait",
		s.Spec.Agent, s.Spec.Folder, s.Name, o.out.elsewhere(s.Workspace))
	return o.out.print(viewOf(ctx, o.out, o.panes, s), line(s.Name))
}
