package cli

import (
	"context"
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/session"
)

type attachOptions struct {
	out     *printer
	streams Streams
	environ []string
	// release closes mam, whose process the multiplexer's client takes over.
	release func(context.Context) error
}

func attachCommand(f *factory) *cobra.Command {
	o := attachOptions{out: f.out, streams: f.streams, environ: f.environ, release: f.close}
	return &cobra.Command{
		Use:   "attach NAME",
		Short: "Show a session's pane in this terminal",
		Long: "Show a session's pane in this terminal. Detach with the multiplexer's own keys; " +
			"the agent keeps running.\nWith --json, print the command that would attach.",
		Example: "  mam attach creator-claude-01",
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(sessionNames),
		RunE: f.onSession(rescuing, func(ctx context.Context, _ *core.Core, s session.Session) error {
			return o.run(ctx, s)
		}),
	}
}

func (o attachOptions) run(ctx context.Context, s session.Session) error {
	command, err := attachment(ctx, s, o.environ)
	switch {
	case err != nil:
		return err
	case o.out.json:
		return o.out.print(struct {
			Command []string `json:"command"`
		}{command.Argv}, nil)
	case !o.streams.canAsk():
		return fmt.Errorf("attach needs a terminal: `mam peek %s` prints the screen", s.Name)
	}
	o.out.say("To leave the agent running, press %s.", command.Leave)
	if err := o.release(ctx); err != nil {
		o.out.warn("%v", err)
	}
	return syscall.Exec(command.Argv[0], command.Argv, command.Environ)
}

// attachment returns the command that shows a session's pane to a caller with this environment.
func attachment(ctx context.Context, s session.Session, environ []string) (mux.Command, error) {
	if err := hasPane(s); err != nil {
		return mux.Command{}, err
	}
	command, err := pane.Mux(s).Attach(ctx, s.Run.Pane, environ)
	if err != nil {
		return mux.Command{}, fmt.Errorf("attach to %s: %w", s.Name, err)
	}
	return command, nil
}
