package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

type peekOptions struct {
	save string

	out   *printer
	panes looker
}

func peekCommand(f *factory) *cobra.Command {
	o := peekOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "peek NAME",
		Short:   "Print a session's screen",
		Example: "  mam peek creator-claude-01\n  mam peek creator-claude-01 --save screen.ansi",
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(sessionNames),
		RunE: f.onSession(rescuing, func(ctx context.Context, c *core.Core, s session.Session) error {
			o.panes = c.Sessions.Panes
			return o.run(ctx, s)
		}),
	}
	cmd.Flags().StringVar(&o.save, "save", "",
		"also save the screen with its styles, as an adapter gets it, in a new `FILE`")
	return cmd
}

func (o peekOptions) run(ctx context.Context, s session.Session) error {
	look, err := lookAtPane(ctx, o.panes, s)
	if err != nil {
		return err
	}
	if o.save != "" {
		if err := saveScreen(o.save, look.Screen); err != nil {
			return err
		}
		defer o.out.say("Saved in %s. Check it for secrets before you commit it.", o.save)
	}
	screen := text.Screen(look.Screen)
	return o.out.print(struct {
		Name   session.Name `json:"name"`
		State  sdk.State    `json:"state"`
		Screen string       `json:"screen"`
	}{s.Name, look.State, screen}, func(w io.Writer) { fmt.Fprintln(w, screen) })
}

// lookAtPane fails unless the session's screen can be had.
func lookAtPane(ctx context.Context, panes looker, s session.Session) (session.Look, error) {
	if err := hasPane(s); err != nil {
		return session.Look{}, err
	}
	look := panes.Look(ctx, s)
	switch {
	case look.Screen == "" && look.Err != nil:
		return look, fmt.Errorf("look at %s: %w", s.Name, look.Err)
	case look.Drift == session.PaneGone || look.Drift == session.AnotherProcess:
		return look, fmt.Errorf("%s has lost its pane: `mam resume %[1]s` reopens it", s.Name)
	}
	return look, nil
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
