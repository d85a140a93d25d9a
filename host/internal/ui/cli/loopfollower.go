package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

// loopFollower shows a loop as it goes, and then how it ended.
type loopFollower struct {
	out      *printer
	streams  Streams
	registry *registry.Registry
	waiter   supervisor.Waiter
	// folder is where the command was run, unless --workspace named another.
	folder string
}

func (f *factory) loopFollower(c *core.Core) loopFollower {
	follower := loopFollower{out: f.out, streams: f.streams, registry: c.Registry, waiter: c.Supervisor}
	if f.folder == "." {
		follower.folder = c.Place.Folder
	}
	return follower
}

// goOn follows a loop that has just been set going, or with detach says how to.
func (f loopFollower) goOn(ctx context.Context, l loop.Loop, detach bool) error {
	if !detach {
		return f.follow(ctx, l, 0)
	}
	f.out.say("The loop is running. Follow it with: mam loop wait %s", l.ID)
	return f.out.print(view.OfLoop(l), line(l.ID))
}

// follow shows a table that is redrawn on a terminal, and otherwise a line for each change.
func (f loopFollower) follow(ctx context.Context, l loop.Loop, limit time.Duration) error {
	f.out.say("%s: %s", l.ID, l.Title)
	board := liveBoard{streams: f.streams}
	said := map[loopRow]bool{}
	err := f.waiter.Follow(ctx, limit, func(bool) (over bool, err error) {
		now, err := f.registry.Loop(ctx, l.ID)
		if err != nil {
			return false, err
		}
		l = now
		rows := loopRows(ctx, f.registry, l)
		drawn := board.draw(func(w io.Writer, room int) { loopTable(w, rows[max(0, len(rows)-room+1):]) })
		if !drawn {
			f.sayNew(rows, said)
		}
		return !l.Active(), nil
	})
	board.clear()
	if err != nil {
		return fmt.Errorf("%w; the loop goes on. Follow it again with: mam loop wait %s", err, l.ID)
	}
	if err := f.print(ctx, l, false); err != nil {
		return err
	}
	return codeOfLoop(l)
}

// sayNew says the rows that have not been said, and adds them to those that have.
func (f loopFollower) sayNew(rows []loopRow, said map[loopRow]bool) {
	for _, r := range rows {
		r.took = ""
		if !said[r] && r.status != "preparing" && r.status != "reported" && r.status != string(job.Pending) {
			said[r] = true
			f.out.say("round %d: %s by %s: %s", r.round, r.what, r.who, r.status)
		}
	}
}

// print prints a loop's summary, and the next command. Unless allReports is set, it names only the last round's.
func (f loopFollower) print(ctx context.Context, l loop.Loop, allReports bool) error {
	defer f.out.say("%s", view.NextForLoop(l))
	summary := view.SummaryOf(ctx, f.registry, l)
	return f.out.print(summary, func(w io.Writer) {
		loopTable(w, loopRows(ctx, f.registry, l))
		status := strings.ReplaceAll(string(l.Status), "_", " ")
		fmt.Fprintf(w, "\n%s: %s, in round %d of %d.\n", l.ID, status, l.Round(), l.MaxRounds)
		if tokens := summary.Tokens.String(); tokens != "" {
			fmt.Fprintf(w, "Tokens: %s\n", tokens)
		}
		if l.Reason != "" {
			fmt.Fprintf(w, "Why: %s\n", l.Reason)
		}
		if len(l.Ignored) > 0 && !l.Idle {
			fmt.Fprintf(w, "Left out, since git ignores it: %s\n", text.Some(l.Ignored))
		}
		if output := strings.TrimSpace(l.Rounds[l.Round()-1].Output); output != "" {
			fmt.Fprintln(w, output[max(0, len(output)-2000):])
		}
		f.nameReports(w, l, allReports)
	})
}

func (f loopFollower) nameReports(w io.Writer, l loop.Loop, all bool) {
	last := 0
	for _, s := range l.Steps {
		if s.Answered() {
			last = s.Round
		}
	}
	for _, s := range l.Steps {
		if s.Answered() && (all || s.Round == last) {
			fmt.Fprintf(w, "Report: %s\n", f.nearby(filepath.Join(l.Filed(), s.Report())))
		}
	}
}

// nearby shortens a path that lies below the folder that the command was run in.
func (f loopFollower) nearby(path string) string {
	if rel, err := filepath.Rel(f.folder, path); f.folder != "" && err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
