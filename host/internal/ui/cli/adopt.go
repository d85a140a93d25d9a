package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/rule/session"
)

func (a *app) adoptCommand() *cobra.Command {
	flags := sessionFlags{anyAgent: true}
	var name string
	cmd := &cobra.Command{
		Use:   "adopt PANE [-- AGENT ARGS]",
		Short: "Make a session of an agent that you started yourself",
		Long: "Make a session of an agent that you started yourself. PANE is the pane's id: " +
			"$TMUX_PANE or $HERDR_PANE_ID inside it.\n" +
			"The agent runs on as it is. --model, --permissions and AGENT ARGS apply when the session is next resumed.",
		Example: "  mam adopt %3 --role reviewer",
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&name, "name", "", "the session's `NAME` (default <roles>-<agent>-NN)")
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		req, panes, err := flags.resolve(a, args)
		switch {
		case err != nil:
			return err
		case len(panes) != 1:
			return usageError(cmd, errors.New("name one pane"))
		case name != "":
			req.Name, err = session.ParseName(name)
			if err != nil {
				return err
			}
		}
		s, err := a.Sessions.Adopt(ctx, panes[0], req)
		if err != nil {
			return err
		}
		a.say("Adopted %s in %s as %s. It keeps its own permissions, so it may ask before it runs `mam report`.\n"+
			"Give it a job with: mam job submit --to %[3]s%s --prompt \"...\" --wait",
			s.Spec.Agent, s.Spec.Folder, s.Name, a.elsewhere(s.Workspace))
		return a.print(a.viewOf(ctx, s), line(s.Name))
	})
	return cmd
}
