package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/ui/view"
)

// loopRow is a line of a loop's story.
type loopRow struct {
	round                  int
	who, what, job, status string
	// took ticks, so it is left out of what tells one state from the next.
	took string
}

func (a *app) loopRows(ctx context.Context, l loop.Loop) []loopRow {
	var rows []loopRow
	for i, round := range l.Rounds {
		for _, s := range l.Steps {
			if s.Round == i+1 && (s.Job != "" || l.Status == loop.Running) {
				rows = append(rows, a.stepRow(ctx, s))
			}
		}
		switch present := i+1 == l.Round() && l.Status == loop.Running; {
		case round.Failure != "":
			rows = append(rows, loopRow{round: i + 1, who: "mam", what: "check", status: round.Failure})
		case present && l.Phase == loop.Gating:
			rows = append(rows, loopRow{
				round: i + 1, who: "mam", what: "check", status: "running " + text.Line(l.Gate.Command, 60),
			})
		}
	}
	return rows
}

func (a *app) stepRow(ctx context.Context, s loop.Step) loopRow {
	row := loopRow{round: s.Round, who: string(s.To), what: string(s.Kind), job: string(s.Job), status: "preparing"}
	j, err := a.Registry.Job(ctx, s.Job)
	if err == nil {
		row.took, row.status = view.Took(j), view.Standing(j)
	}
	switch {
	case s.Failure != "":
		row.status = "no result: " + s.Failure
	case s.Done && s.Kind.Judges() && s.Reading.Verdict == "":
		row.status = "no verdict"
	case s.Done && s.Kind.Judges():
		row.status = string(s.Reading.Verdict)
	case s.Done && s.Kind == loop.Fix && len(s.Reading.Rebuts) > 0:
		row.status = "done, with a rebuttal"
	case s.Done:
		row.status = "done"
	case j.Asking():
		row.status = fmt.Sprintf("mam job reply %s: %s", j.ID, text.Line(j.Dialogue.Question, 160))
	case j.Open() && j.Watch.Episode == stall.Blocked:
		row.status = fmt.Sprintf("mam attach %s: %s", j.To, j.Watch.Topic)
	case j.Status == job.Completed:
		row.status = "reported"
	}
	return row
}

func loopTable(w io.Writer, rows []loopRow) {
	cells := [][]string{{"ROUND", "SESSION", "STEP", "JOB", "TOOK", "RESULT"}}
	for _, r := range rows {
		cells = append(cells, []string{fmt.Sprint(r.round), r.who, r.what, r.job, r.took, r.status})
	}
	table(w, cells)
}

// followLoop shows a loop as it goes: a table that is redrawn on a terminal, and otherwise a line for each change.
func (a *app) followLoop(ctx context.Context, l loop.Loop, limit time.Duration) error {
	a.say("%s: %s", l.ID, l.Title)
	board, said := liveBoard{w: a.stderr}, map[loopRow]bool{}
	err := a.Supervisor.Follow(ctx, limit, func(bool) (over bool, err error) {
		now, err := a.Registry.Loop(ctx, l.ID)
		if err != nil {
			return false, err
		}
		l = now
		if rows := a.loopRows(ctx, l); !board.draw(rows) {
			for _, r := range rows {
				r.took = ""
				if !said[r] && r.status != "preparing" && r.status != "reported" && r.status != string(job.Pending) {
					said[r] = true
					a.say("round %d: %s by %s: %s", r.round, r.what, r.who, r.status)
				}
			}
		}
		return !l.Active(), nil
	})
	board.clear()
	if err != nil {
		return fmt.Errorf("%w; the loop goes on. Follow it again with: mam loop wait %s", err, l.ID)
	}
	if err := a.printLoop(ctx, l, false); err != nil {
		return err
	}
	return map[loop.Status]Code{
		loop.Passed: Done, loop.NotPassed: NoPass, loop.Cancelled: NoPass, loop.Paused: StillOpen,
		loop.Running: StillOpen,
	}[l.Status]
}

// liveBoard redraws a table in place.
type liveBoard struct {
	w     io.Writer
	shown int
}

// draw reports false if there is no terminal to draw on.
func (b *liveBoard) draw(rows []loopRow) bool {
	width, height, err := term.GetSize(2)
	if err != nil || width == 0 {
		return false
	}
	var page strings.Builder
	// Rows that have scrolled off the screen could not be drawn over.
	loopTable(&page, rows[max(0, len(rows)-max(1, height-3)):])
	frame := b.erasure()
	for row := range strings.Lines(text.Clean(page.String())) {
		frame += ansi.Truncate(strings.TrimSuffix(row, "\n"), width-1, "…") + "\n"
		b.shown++
	}
	fmt.Fprint(b.w, frame)
	return true
}

func (b *liveBoard) clear() { fmt.Fprint(b.w, b.erasure()) }

func (b *liveBoard) erasure() string {
	if b.shown == 0 {
		return ""
	}
	defer func() { b.shown = 0 }()
	return "\r" + ansi.CursorUp(b.shown) + ansi.EraseScreenBelow
}

// printLoop prints a loop's summary, and the next command. Unless allReports is set, it names only the last round's.
func (a *app) printLoop(ctx context.Context, l loop.Loop, allReports bool) error {
	defer a.say("%s", view.NextForLoop(l))
	summary := view.SummaryOf(ctx, a.Registry, l)
	return a.print(summary, func(w io.Writer) {
		loopTable(w, a.loopRows(ctx, l))
		fmt.Fprintf(w, "\n%s: %s, in round %d of %d.\n", l.ID, strings.ReplaceAll(string(l.Status), "_", " "),
			l.Round(), l.MaxRounds)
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
		last := 0
		for _, s := range l.Steps {
			if s.Answered() {
				last = s.Round
			}
		}
		for _, s := range l.Steps {
			if s.Answered() && (allReports || s.Round == last) {
				fmt.Fprintf(w, "Report: %s\n", a.nearby(filepath.Join(l.Filed(), s.Report())))
			}
		}
	})
}

// nearby shortens a path that lies below the folder that the command was run in.
func (a *app) nearby(path string) string {
	if rel, err := filepath.Rel(a.Place.Folder, path); err == nil && filepath.IsLocal(rel) && a.workspace == "." {
		return rel
	}
	return path
}
