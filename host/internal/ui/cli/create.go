package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) createCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:   "create [NAME] --agent A [-- AGENT ARGS]",
		Short: "Start an agent in a pane, and return when it is ready for jobs",
		Example: `  mam create --agent claude --role reviewer
  mam create night-shift --agent claude --permissions auto -- --add-dir ../docs`,
	}
	flags.add(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		req, names, err := flags.resolve(a, args)
		switch {
		case err != nil:
			return err
		case len(names) > 1:
			return usageError(cmd, errors.New("a session has one name; the agent's own arguments go after --"))
		case len(names) == 1:
			req.Name, err = session.ParseName(names[0])
			if err != nil {
				return err
			}
		}
		s, err := a.create(ctx, req)
		if err != nil {
			return err
		}
		a.say("%s is ready. Give it a job with: mam job submit --to %[1]s --prompt \"...\" --wait", s.Name)
		return a.print(a.viewOf(ctx, s), line(s.Name))
	})
	return cmd
}

func (a *app) create(ctx context.Context, req launch.Request) (session.Session, error) {
	s, err := a.Sessions.Create(ctx, req)
	if err == nil && s.Spec.HasWorktree() {
		a.say("%s works on the branch %s, in %s", s.Name, s.Spec.Worktree.Branch, s.Spec.Folder)
	}
	return a.pastDialogs(ctx, s, err)
}

// viewOf looks at one session, where the output has a place for its state.
func (a *app) viewOf(ctx context.Context, s session.Session) view.Session {
	standing := launch.Standing{Session: s}
	if a.json && !s.AtRest() {
		standing.Look = a.Console.Look(ctx, s)
	}
	return view.OfStanding(standing)
}

// answerWait is how long a person who has attached gets to deal with an agent's first dialogs.
const answerWait = 15 * time.Minute

// pastDialogs offers a person the pane of an agent that has stopped at a dialog, and then carries on.
func (a *app) pastDialogs(ctx context.Context, s session.Session, err error) (session.Session, error) {
	waiting, ok := errors.AsType[*launch.NotReadyError](err)
	if !ok || !waiting.NeedsPerson() || !onTerminal() {
		return s, err
	}
	command, attachErr := a.attachment(ctx, s)
	if attachErr != nil {
		return s, errors.Join(err, attachErr)
	}
	a.say("%s is asking: %s", s.Name, text.Line(waiting.Look.Detail, 400))
	a.say("You can answer in its pane, and mam brings you back once the agent is ready. To leave sooner, press %s.",
		command.Leave)
	if !a.confirm(ctx, "Attach now?", true) {
		return s, err
	}
	detach, attachErr := a.visit(ctx, s, command)
	if attachErr != nil {
		return s, errors.Join(err, attachErr)
	}
	defer detach()
	return a.Sessions.Await(ctx, s, answerWait, true)
}
