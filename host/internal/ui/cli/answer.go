package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/answer"
)

type answerOptions struct {
	out      *printer
	registry *registry.Registry
	inbox    answer.Inbox
}

func answerCommand(f *factory) *cobra.Command {
	o := answerOptions{out: f.out}
	return &cobra.Command{
		Use:   "answer [NEED allow|deny|CHOICE|TEXT]",
		Short: "List what waits for you in every workspace, or answer one such need",
		Long: "List what waits for you in every workspace, or answer one such need, from any folder.\n" +
			"An answer that comes too late is refused, and touches nothing. " +
			"Answering is refused in a session's pane.",
		Example: "  mam answer\n  mam answer n3 allow\n  mam answer n4 \"use the staging database\"",
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return usageError(cmd, errors.New("give the answer after the need: `mam answer` lists the choices"))
			}
			return nil
		},
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, args []string) error {
			o.registry, o.inbox = c.Registry, c.Inbox()
			if len(args) == 0 {
				return o.list(ctx)
			}
			if err := c.RefuseInPane("answer"); err != nil {
				return err
			}
			return o.answer(ctx, args[0], strings.Join(args[1:], " "))
		}),
	}
}

func (o answerOptions) list(ctx context.Context) error {
	if _, err := o.inbox.Survey(ctx, registry.Everywhere); err != nil {
		o.out.warn("this may be out of date: %v", err)
	}
	needs, err := view.NeedsOf(ctx, o.registry, registry.Everywhere, o.mam)
	if err != nil {
		return err
	}
	if len(needs) == 0 {
		o.out.say("Nothing waits for you.")
	}
	return o.out.print(needs, func(w io.Writer) {
		for i, n := range needs {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "%s  %s  %s\n", n.ID, n.Kind, o.about(n))
			// The bar sets an agent's words apart from mam's.
			fmt.Fprintf(w, "  | %s\n", strings.ReplaceAll(n.Exact(), "\n", "\n  | "))
			fmt.Fprintf(w, "  %s\n", strings.ReplaceAll(n.Next, "\n", "\n  "))
		}
	})
}

func (o answerOptions) about(n view.Need) string {
	about := n.Name()
	if n.Job != "" {
		about += ", job " + string(n.Job)
	}
	if n.Workspace != o.out.workspace {
		about += ", in " + n.Workspace
	}
	return about
}

// mam begins a suggested command that acts on a workspace.
func (o answerOptions) mam(workspace string) string {
	if workspace == o.out.workspace {
		return o.out.mam()
	}
	return "mam" + o.out.elsewhere(workspace)
}

// answered is a need, with the answer that it has been given.
type answered struct {
	need.Need
	Answer string `json:"answer"`
}

func (o answerOptions) answer(ctx context.Context, name, typed string) error {
	id, err := need.ParseID(name)
	if err != nil {
		return err
	}
	r, given, err := o.inbox.Answer(ctx, id, typed)
	if err != nil {
		return err
	}
	o.out.say("%s of %s is answered: %s", id, r.Name(), text.Line(given, 80))
	if r.Task != 0 && given != need.Cancel {
		b, err := o.registry.Backlog(ctx, r.Workspace)
		if err == nil && b.Run.Stage != task.Running {
			o.out.say("No run is open. Start one with: mam%s task run", o.out.elsewhere(r.Workspace))
		}
	}
	return o.out.print(answered{r.Need, given}, nil)
}
