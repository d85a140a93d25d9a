package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// maxCapture is many times the size of a large pane with all its styles.
const maxCapture = 1 << 20

type explainOptions struct {
	agent, save, as string
	styles          bool

	out   *printer
	stdin io.Reader
}

func explainCommand(f *factory) *cobra.Command {
	o := explainOptions{out: f.out, stdin: f.streams.In}
	live := f.onSession(rescuing, func(ctx context.Context, c *core.Core, s session.Session) error {
		s = launch.AsConfigured(c.Config, s)
		agent, err := c.Console.Adapter(ctx, s)
		if err != nil {
			return err
		}
		o.agent = s.Spec.Agent
		return o.runOnPane(ctx, agent, c.Sessions.Panes, s)
	})
	captured := f.configured(rescuing, func(ctx context.Context, c *core.Core, args []string) error {
		agent, _, err := launch.Open(ctx, c.Plugins, c.Config, o.agent, f.environ)
		if err != nil {
			return err
		}
		return o.runOnFile(ctx, agent, args[0])
	})
	cmd := &cobra.Command{
		Use:   "explain NAME | FILE --agent A",
		Short: "Show how a session's screen, or a saved one, is judged, and by which pattern",
		Long: "Show a session's screen, or a saved one, with the state that its adapter gives it and the pattern " +
			"that decided.\nThe rows that matched are marked. It uses the adapter and the config as they are now.",
		Example: "  mam explain probe --styles\n  mam explain probe --save testdata/screens --as blocked\n" +
			"  mam explain testdata/screens/idle-1.ansi --agent acme",
		Args: checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(sessionNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.as = strings.ToLower(o.as)
			state, _, _ := strings.Cut(o.as, "-")
			switch named := slices.Contains(sdk.States(), sdk.State(state)) && !strings.Contains(o.as, "/"); {
			case o.as != "" && (o.save == "" || !named):
				return usageError(cmd, fmt.Errorf("--as goes with --save, and takes one of %s", sdk.States()))
			case o.agent != "":
				return captured(cmd, args)
			case strings.ContainsAny(args[0], "/") || strings.HasSuffix(args[0], ".ansi"):
				return usageError(cmd, errors.New("name the agent whose screen that is with --agent"))
			}
			return live(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.agent, "agent", "", "judge a saved screen, or with - standard input, as the agent `NAME`'s")
	flags.BoolVar(&o.styles, "styles", false, "show the styles that a pattern can name")
	flags.StringVar(&o.save, "save", "", "save the screen as a fixture in `DIR`, named for its state")
	flags.StringVar(&o.as, "as", "", "name the fixture for the `STATE` that it should have, such as idle or idle-draft")
	return cmd
}

func (o explainOptions) runOnPane(ctx context.Context, agent *adapter.Agent, panes looker, s session.Session) error {
	look, err := lookAtPane(ctx, panes, s)
	if err != nil {
		return err
	}
	alone, err := judgeScreen(ctx, agent, look.Screen)
	if err != nil {
		return err
	}
	if look.Drift == session.AgentExited {
		o.out.warn("the agent has ended, and this is its last screen")
	}
	return o.show(view.Explain(o.agent, look.Screen, look.Observation, alone))
}

func (o explainOptions) runOnFile(ctx context.Context, agent *adapter.Agent, path string) error {
	data, err := input.File(ctx, o.stdin, path, maxCapture)
	rendered := strings.TrimPrefix(string(data), "\ufeff")
	switch {
	case err != nil:
		return fmt.Errorf("read the screen: %w; for a session, leave out --agent", err)
	case len(data) > maxCapture:
		return fmt.Errorf("%s is over %d MiB, so it is no one screen", path, maxCapture>>20)
	case !utf8.ValidString(rendered) || strings.Contains(rendered, "\x00"):
		return fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	alone, err := judgeScreen(ctx, agent, rendered)
	if err != nil {
		return err
	}
	return o.show(view.Explain(o.agent, rendered, alone, alone))
}

// judgeScreen shows an adapter a screen and nothing else, as the conformance suite does.
func judgeScreen(ctx context.Context, agent *adapter.Agent, rendered string) (sdk.Observation, error) {
	seen, err := agent.Observe(ctx, []sdk.Pane{{Screen: rendered}})
	if err != nil {
		return sdk.Observation{}, err
	}
	return seen[0], nil
}

func (o explainOptions) show(e view.Explanation) (err error) {
	if o.save != "" {
		name := string(e.ScreenState)
		if e.ScreenState == sdk.StateIdle && e.Draft != "" {
			name += "-draft"
		}
		e.Saved, err = saveFixture(o.save, cmp.Or(o.as, name), e.Screen)
		if err != nil {
			return err
		}
		defer o.out.say("Saved in %s. Check it for secrets before you commit it.", e.Saved)
	}
	return o.out.print(e, func(w io.Writer) { e.Write(w, o.styles) })
}

// saveFixture writes a screen under the first number that its name does not have yet.
func saveFixture(folder, name, rendered string) (string, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", fmt.Errorf("save the screen: %w", err)
	}
	for n := 1; ; n++ {
		path := filepath.Join(folder, fmt.Sprintf("%s-%d.ansi", name, n))
		if _, err := os.Lstat(path); err != nil {
			return path, saveScreen(path, rendered)
		}
	}
}
