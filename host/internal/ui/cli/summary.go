package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/answer"
	"mam.local/mam/host/internal/workflow/backlog"
)

type summaryOptions struct {
	since         string
	all, markdown bool

	out       *printer
	streams   Streams
	workspace string
	registry  *registry.Registry
	inbox     answer.Inbox
	backlog   backlog.Backlog
}

func summaryCommand(f *factory) *cobra.Command {
	o := summaryOptions{out: f.out, streams: f.streams}
	cmd := &cobra.Command{
		Use:   "summary",
		Short: "Show on one screen what needs you, what failed, what merged, and what to type next",
		Long: "Show on one screen what needs you, what failed, what merged, and what to type next.\n" +
			"A ! marks what deserves a second look. Needs, failures and open tasks are shown however old they are.",
		Example: "  mam summary\n  mam summary --since 22:00 --all\n  mam summary --markdown | pbcopy",
		Args:    noArgs,
	}
	cmd.Flags().StringVar(&o.since, "since", "",
		"go back to `WHEN`, such as 12h, 22:00 or 2030-01-31 (default: the last run, and all since the last landing)")
	cmd.Flags().BoolVar(&o.all, "all", false, "show every task and text whole, however many screens that takes")
	cmd.Flags().BoolVar(&o.markdown, "markdown", false, "print Markdown, for pasting")
	cmd.RunE = f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) (err error) {
		var since time.Time
		if cmd.Flags().Changed("since") {
			since, err = parseSince(o.since, time.Now())
		}
		if o.markdown && o.out.json {
			err = errors.New("give --markdown or --json, and not both")
		}
		if err != nil {
			return usageError(cmd, err)
		}
		o.workspace, o.registry, o.inbox, o.backlog = c.Place.Workspace, c.Registry, c.Inbox(), c.Backlog
		return o.run(ctx, since)
	})
	return cmd
}

func (o summaryOptions) run(ctx context.Context, since time.Time) error {
	if _, err := o.inbox.Survey(ctx, o.workspace); err != nil {
		o.out.warn("what needs you may be out of date: %v", err)
	}
	if err := o.backlog.Survey(ctx); err != nil {
		o.out.warn("what is landed may be out of date: %v", err)
	}
	s, err := view.ReadSummary(ctx, o.registry, o.workspace, o.out.mam(), since)
	if err != nil {
		return err
	}
	page := pageFor(o.out, o.streams)
	switch {
	case o.all:
		page.height = everything
	case o.since != "":
		page.all += " --since " + since.Format("2006-01-02T15:04:05")
	}
	return o.out.print(s, func(w io.Writer) {
		if o.markdown {
			line(s.Markdown())(w)
		} else {
			line(page.fit(s))(w)
		}
	})
}

// pageFor measures the person's terminal. A pipe with none behind it gets a large screen.
func pageFor(out *printer, streams Streams) summaryPage {
	p := summaryPage{width: 100, height: 40, aimed: out.aimed, all: out.mam() + " summary --all"}
	if streams.OutIsTerminal {
		p.width, p.height = 80, 24
	}
	if streams.ErrIsTerminal {
		const widest = 140 // a longer line is hard to follow
		if width, height, err := streams.Terminal.Size(); err == nil && width > 0 && height > 0 {
			p.width, p.height = min(width, widest), height
		}
	}
	return p
}
