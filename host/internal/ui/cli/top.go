package cli

import (
	"context"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/top"
)

type topOptions struct {
	out       *printer
	streams   Streams
	environ   []string
	log       hclog.Logger
	dashboard top.Dashboard
}

func topCommand(f *factory) *cobra.Command {
	o := topOptions{out: f.out, streams: f.streams, environ: f.environ}
	return &cobra.Command{
		Use:   "top",
		Short: "Watch tasks, sessions, jobs and loops live, with whatever needs you first",
		Long: "Watch tasks, sessions, jobs and loops live, with whatever needs you first.\n" +
			"Keys: ↑↓ move, p peek, a attach, r report, c cancel, e extend, q quit.\n" +
			"On a need also: y allow, n deny, 1-9 a choice, w write an answer, v view it whole.\n" +
			"On a task also: d diff, h hold, u release, t retry.\n" +
			"Without a terminal, print one frame; with --json, one snapshot.",
		Example: "  mam top\n  mam top --json",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.log = c.Log
			o.dashboard = top.Dashboard{
				Board:        f.board(c),
				Jobs:         c.Jobs,
				Loops:        c.Loops,
				Backlog:      c.Backlog,
				RefuseInPane: c.RefuseInPane,
				Panes:        c.Sessions.Panes,
				Supervisor:   c.Supervisor,
				Environ:      f.environ,
			}
			return o.run(ctx)
		}),
	}
}

func (f *factory) board(c *core.Core) top.Board {
	return top.Board{Workspace: c.Place.Workspace, Registry: c.Registry, Inbox: c.Inbox(), Command: f.out.mam()}
}

func (o topOptions) run(ctx context.Context) error {
	live := o.streams.InIsTerminal && o.streams.OutIsTerminal && !slices.Contains(o.environ, "TERM=dumb")
	if live && !o.out.json {
		// A line of the log would tear the screen.
		o.log.SetLevel(hclog.Off)
		return o.dashboard.Run(ctx, o.streams.In, o.streams.Out)
	}
	snapshot, frame, err := o.dashboard.Board.Once(ctx)
	if err != nil {
		return err
	}
	return o.out.print(snapshot, frame)
}
