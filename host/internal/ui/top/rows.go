package top

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/recovery"
)

// row is a heading, or something that can be selected.
type row struct {
	// key keeps the selection on one thing while rows come and go. A heading has none.
	key   string
	about Subject
	line  string
	// next is what to do. It is wrapped and never cut, so that it can be copied.
	next  string
	style ansi.Style
}

var (
	bold   = ansi.Style{}.Bold()
	faint  = ansi.Style{}.Faint()
	urgent = ansi.Style{}.ForegroundColor(ansi.Yellow)
	failed = ansi.Style{}.ForegroundColor(ansi.Red)
)

// marked returns the row's lines, behind the margin that shows the selection.
func (r row) marked(selected bool) []string {
	lines := []string{"  " + r.line}
	if selected {
		lines[0] = "> " + r.line
	}
	for next := range strings.Lines(r.next) {
		lines = append(lines, "    "+strings.TrimSuffix(next, "\n"))
	}
	return lines
}

func (f frame) summary() string {
	open := len(slices.DeleteFunc(slices.Clone(f.jobs), func(j job.Job) bool { return !j.Open() }))
	return fmt.Sprintf("mam top   needs you: %d   sessions: %d   open jobs: %d   loops: %d", len(f.needs),
		len(f.sessions), open, len(f.loops))
}

// section is a table under construction.
type section struct {
	rows  []row
	cells [][]string
}

func newSection(headings ...string) *section {
	s := new(section)
	s.add(row{style: bold}, headings...)
	return s
}

func (s *section) add(r row, cells ...string) {
	s.rows, s.cells = append(s.rows, r), append(s.cells, cells)
}

// On a narrow screen the widest column gives way, down to narrowest, until the last one has leastText.
const narrowest, leastText = 16, 20

// laidOut aligns the columns below a blank row. An empty section has no rows.
func (s *section) laidOut(width int) []row {
	if len(s.rows) == 1 {
		return nil
	}
	widths := make([]int, len(s.cells[0])-1)
	for _, cells := range s.cells {
		for i, cell := range cells[:len(cells)-1] {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	excess := len("> ") + leastText - width
	for _, w := range widths {
		excess += w + len("  ")
	}
	for ; excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for n, cells := range s.cells {
		for i, cell := range cells[:len(cells)-1] {
			cell = ansi.Truncate(cell, widths[i], "…")
			cells[i] = cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
		}
		s.rows[n].line = strings.TrimRight(text.Clean(strings.Join(cells, "  ")), " ")
	}
	return append([]row{{}}, s.rows...)
}

func (f frame) rows(now time.Time, width int) []row {
	needs := newSection("NEEDS YOU", "", "")
	for _, n := range f.needs {
		r := row{key: n.ID.String(), about: Subject{n.Subject, n.ID}, next: n.Next, style: urgent}
		detail := text.Line(n.Detail, 400)
		// A run's need names its fix, so it goes where nothing is cut.
		if n.Subject == (need.Subject{}) && n.Answerable() {
			detail, r.next = "", text.Clean(n.Detail)+"\n"+n.Next
		}
		needs.add(r, string(n.Kind), n.Name(), detail)
	}
	sessions := newSection("SESSION", "AGENT", "STATE", "JOB", "NOTE")
	for _, s := range f.sessions {
		r, state, work := row{
			key: "session " + string(s.Name), about: rowAbout(need.Subject{Session: s.Name, Job: s.JobID}),
		}, string(s.State), string(s.JobID)
		if s.State == view.NoProcess {
			r.style = faint
			state = string(s.Status)
			if s.Status == session.Running {
				state = string(need.Lost)
			}
		}
		if s.Queued > 0 {
			work = strings.TrimSpace(fmt.Sprintf("%s +%d", work, s.Queued))
		}
		sessions.add(r, string(s.Name), s.Agent, state, cmp.Or(work, "-"),
			text.Line(cmp.Or(string(s.Drift), s.Detail), 200))
	}
	loops := newSection("LOOP", "STATUS", "ROUND", "TASK")
	verdicts := view.Verdicts(slices.AppendSeq(slices.Clone(f.loops), maps.Values(f.ofTasks)))
	for _, l := range f.loops {
		loops.add(row{key: "loop " + string(l.ID), about: rowAbout(need.Subject{Loop: l.ID})},
			string(l.ID), string(l.Status), fmt.Sprintf("%d/%d", l.Round(), l.MaxRounds), text.Line(l.Title, 200))
	}
	jobs := newSection("JOB", "SESSION", "STATUS", "TIME", "TASK")
	for _, j := range openFirst(view.Tree(f.jobs, f.ofTasks)) {
		r := row{key: "job " + string(j.ID), about: subjectOf(j.Job)}
		switch {
		case j.IsHeading():
			r.about = rowAbout(need.Subject{Loop: loop.Of(j.Owner)})
			if j.Owner.Kind == job.OfTask {
				r.about.Task, _ = task.ParseID(j.Owner.ID) // it was written from an id
			}
			jobs.add(r, j.Heading())
			continue
		case j.Status == job.Error:
			r.style = failed
		case !j.Open():
			r.style = faint
		}
		jobs.add(r, j.Branch+string(j.ID), string(j.To), cmp.Or(string(verdicts[j.ID]), view.Standing(j.Job)),
			budget(j.Job, now), text.Line(j.Title, 200))
	}
	rows := slices.Concat(needs.laidOut(width), f.backlog.rows(width), sessions.laidOut(width), loops.laidOut(width),
		jobs.laidOut(width))
	if f.broken {
		rows = slices.Insert(rows, 0, row{next: recovery.Advice})
	}
	if len(rows) == 0 {
		return []row{{}, {line: "Nothing here yet. Start a team with: mam init, then mam up"}}
	}
	return rows
}

// openFirst puts the trees that have an open job above the rest, which follow newest first.
func openFirst(rows []view.Row) []view.Row {
	var open, ended []view.Row
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Branch != "" {
			n++
		}
		if slices.ContainsFunc(rows[:n], func(r view.Row) bool { return !r.IsHeading() && r.Open() }) {
			open = append(open, rows[:n]...)
		} else {
			ended = slices.Concat(rows[:n], ended)
		}
		rows = rows[n:]
	}
	return append(open, ended...)
}

// budget is the time that a job has left while its clock runs, and otherwise what it took.
func budget(j job.Job, now time.Time) string {
	if j.Stage() == job.Working && !j.Paused() && !j.Clocks.Deadline.IsZero() {
		return view.Span(max(0, j.Clocks.Deadline.Sub(cmp.Or(j.Hold.Since, now)))) + " left"
	}
	if j.Open() && j.Paused() && !j.Pause.Until.IsZero() {
		return j.Pause.Until.Local().Format("until 15:04")
	}
	return cmp.Or(view.Took(j), "-")
}
