package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/workflow/recovery"
)

type recoverOptions struct {
	out       *printer
	recovery  recovery.Recovery
	supervise func(context.Context) error
}

func recoverCommand(f *factory) *cobra.Command {
	o := recoverOptions{out: f.out}
	return &cobra.Command{
		Use:   "recover",
		Short: "Bring back every workspace's sessions, queues, loops and runs after a reboot",
		Long: "Bring back every workspace's sessions, queues, loops and runs after a reboot. It is safe to repeat.\n" +
			"Agents and runs get this command's environment.\n" +
			"A plain job that was running is named, and not sent again.",
		Example: "  mam recover",
		Args:    noArgs,
		RunE: f.everywhere(func(ctx context.Context, c *core.Core, _ []string) error {
			o.recovery = recovery.Recovery{Registry: c.Registry, In: f.recoverIn}
			o.supervise = c.Supervisor.Ensure
			return o.run(ctx)
		}),
	}
}

// recoverIn opens another workspace than the caller's. Like any rescue, it does without settings that are broken.
func (f *factory) recoverIn(ctx context.Context, path string, act func(recovery.Workspace) error) error {
	c, err := core.New(f.environ, git.Place{Folder: path, Workspace: path}, f.streams.Err)
	if err != nil {
		return err
	}
	if c.Unsettled != nil {
		f.out.warn("%v", c.Unsettled)
	}
	err = f.connect(c, ctx)
	if err == nil {
		err = act(c.Recovery())
	}
	return errors.Join(err, c.Close(ctx))
}

func (o recoverOptions) run(ctx context.Context) error {
	items := []recovery.Item{}
	o.recovery.Waiting = func(other proc.ID) { o.out.say("Waiting for another `mam recover` (pid %d).", other.PID) }
	o.recovery.Tell = func(item recovery.Item) {
		if !o.out.json {
			o.show(item, len(items) == 0 || items[len(items)-1].Workspace != item.Workspace)
		}
		items = append(items, item)
	}
	err := errors.Join(o.recovery.Run(ctx), o.supervise(context.WithoutCancel(ctx)))
	if len(items) == 0 && err != nil {
		return err
	}
	if len(items) == 0 {
		o.out.say("Nothing was lost, so there is nothing to recover.")
	}
	if slices.ContainsFunc(items, func(item recovery.Item) bool { return item.Outcome == recovery.Failed }) {
		err = errors.Join(err, errors.New("not everything is back: mend what has failed, and run `mam recover` again"))
	}
	return errors.Join(o.out.print(items, nil), err)
}

// show prints an item below its workspace, and has the commands that it suggests act there.
func (o recoverOptions) show(item recovery.Item, firstThere bool) {
	if firstThere {
		fmt.Fprintln(o.out.stdout, text.Clean(item.Workspace))
	}
	words := strings.TrimSpace(fmt.Sprint(item.Kind, " ", item.Name))
	if item.Outcome == recovery.Failed {
		words += " failed"
	}
	there := printer{workspaceFlag: text.Quote(item.Workspace)}
	detail := strings.ReplaceAll(there.aimed(item.Detail), "\n", "\n    ")
	fmt.Fprintln(o.out.stdout, text.Clean("  "+words+": "+detail))
}
