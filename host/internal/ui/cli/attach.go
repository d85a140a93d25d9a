package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach NAME",
		Short: "Show a session's pane in this terminal",
		Long: "Show a session's pane in this terminal. Detach with the multiplexer's own keys; " +
			"the agent keeps running.\nWith --json, print the command that would attach.",
		Example: "  mam attach creator-claude-01",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onSession(func(ctx context.Context, s session.Session) error {
			command, err := a.attachment(ctx, s)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.print(struct {
					Command []string `json:"command"`
				}{command.Argv}, nil)
			case !onTerminal():
				return fmt.Errorf("attach needs a terminal: `mam peek %s` prints the screen", s.Name)
			}
			a.say("To leave the agent running, press %s.", command.Leave)
			err = a.Close(ctx)
			a.Core = nil
			if err != nil {
				a.warn("%v", err)
			}
			return syscall.Exec(command.Argv[0], command.Argv, command.Environ)
		}),
	}
}

func (a *app) attachment(ctx context.Context, s session.Session) (mux.Command, error) {
	if err := hasPane(s); err != nil {
		return mux.Command{}, err
	}
	command, err := pane.Mux(s).Attach(ctx, s.Run.Pane, a.environ)
	if err != nil {
		return mux.Command{}, fmt.Errorf("attach to %s: %w", s.Name, err)
	}
	return command, nil
}

func hasPane(s session.Session) error {
	if s.Run.Pane.ID == "" {
		return fmt.Errorf("%s is %s, and has no pane: `mam resume %[1]s` reopens it", s.Name, s.Status)
	}
	return nil
}

// visit attaches until the returned function is called, or the person detaches.
func (a *app) visit(ctx context.Context, s session.Session, command mux.Command) (detach func(), err error) {
	before, err := term.GetState(0)
	if err != nil {
		return nil, err
	}
	visiting, leave := context.WithCancel(ctx)
	client := exec.CommandContext(visiting, command.Argv[0], command.Argv[1:]...)
	// Standard output may be a pipe that is waiting for the result.
	client.Env, client.Stdin, client.Stdout, client.Stderr = command.Environ, os.Stdin, os.Stderr, os.Stderr
	client.Cancel, client.WaitDelay = func() error { return client.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	if err := client.Start(); err != nil {
		leave()
		return nil, err
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = client.Wait() // how the client ended says nothing about the agent
		_ = term.Restore(0, before)
		if visiting.Err() == nil && command.Back == nil && s.Run.Agent.Life() != proc.Gone {
			a.say("Waiting for %s to be ready; `mam attach %[1]s` shows it again.", s.Name)
		}
	}()
	return func() {
		leave()
		<-left
		if command.Back != nil {
			bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			back := exec.CommandContext(bounded, command.Back[0], command.Back[1:]...)
			back.Env = command.Environ
			_ = back.Run() // the person may have gone elsewhere by now
		}
	}, nil
}

func (a *app) peekCommand() *cobra.Command {
	var save string
	cmd := &cobra.Command{
		Use:     "peek NAME",
		Short:   "Print a session's screen",
		Example: "  mam peek creator-claude-01\n  mam peek creator-acme-01 --save testdata/screens/idle-wide.ansi",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onSession(func(ctx context.Context, s session.Session) error {
			if err := hasPane(s); err != nil {
				return err
			}
			look := a.Console.Look(ctx, s)
			switch {
			case look.Screen == "" && look.Err != nil:
				return fmt.Errorf("look at %s: %w", s.Name, look.Err)
			case look.Drift == session.PaneGone || look.Drift == session.AnotherProcess:
				return fmt.Errorf("%s has lost its pane: `mam resume %[1]s` reopens it", s.Name)
			}
			if save != "" {
				if err := saveScreen(save, look.Screen); err != nil {
					return err
				}
				defer a.say("Saved in %s. Check it for secrets before you commit it.", save)
			}
			screen := text.Screen(look.Screen)
			return a.print(struct {
				Name   session.Name `json:"name"`
				State  sdk.State    `json:"state"`
				Screen string       `json:"screen"`
			}{s.Name, look.State, screen}, func(w io.Writer) { fmt.Fprintln(w, screen) })
		}),
	}
	cmd.Flags().StringVar(&save, "save", "",
		"also save the screen with its styles, as an adapter gets it, in a new `FILE`")
	return cmd
}

func saveScreen(path, screen string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already: remove it, or save under another name", path)
	} else if err != nil {
		return fmt.Errorf("save the screen: %w", err)
	}
	_, err = file.WriteString(screen)
	return errors.Join(err, file.Close())
}
