package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/ui/view"
)

// summaryPage lays a summary out for a screen.
type summaryPage struct {
	width, height int
	// aimed is [printer.aimed], and all the command that shows what is left out.
	aimed func(string) string
	all   string
	// tight cuts long texts short, and crowded also does without empty lines.
	tight, crowded bool
}

// everything is the height of a page that leaves nothing out.
const everything = math.MaxInt

// roomy is the height from which empty lines are worth more than the tasks that could take their place.
const roomy = 30

// fit gives up the ends of long texts first, and then what matters least. It leaves a line for the prompt.
func (p summaryPage) fit(s view.Summary) string {
	fits := func(page string) bool { return p.rows(page) < p.height }
	for _, tight := range []bool{false, true} {
		p.tight = tight
		if s.Entries() <= p.height && fits(p.write(s)) {
			return p.write(s)
		}
	}
	p.crowded = p.height < roomy
	return s.Fit(p.height, p.write, fits)
}

// rows counts a command that is wider than the screen as the terminal wraps it. mam never breaks one.
func (p summaryPage) rows(page string) (rows int) {
	for line := range strings.Lines(page) {
		rows += max(1, (ansi.StringWidth(line)+p.width-1)/p.width)
	}
	return rows
}

func (p summaryPage) write(s view.Summary) string {
	lines := append(p.wrap("", s.Headline(), 2), p.wrap("", s.State(), 2)...)
	section := func(body ...string) {
		if !p.crowded {
			lines = append(lines, "")
		}
		lines = append(lines, body...)
	}
	titled := func(heading string, body []string) {
		if len(body) > 0 {
			section(append([]string{heading}, body...)...)
		}
	}
	titled("Needs you", slices.Concat(view.All(s.Needs, p.need)...))
	titled("Failed", p.failed(s))
	if len(s.Merged) > 0 {
		section(p.merged(s)...)
	}
	titled("Taken out", p.others(s, s.Dropped))
	titled("Still to do", p.others(s, s.Open))
	if left := s.LeftOut.String(); left != "" {
		section(p.wrap("", fmt.Sprintf("Not shown: %s. See `%s`.", left, p.all), 3)...)
	} else if p.tight {
		section(p.wrap("", fmt.Sprintf("Long texts are cut short. See `%s`.", p.all), 3)...)
	}
	titled("Next", p.next(s.Next))
	return strings.Join(lines, "\n") + "\n"
}

// indent is that of what is said about an entry.
const indent = "      "

func (p summaryPage) need(n view.SummaryNeed) []string {
	about := p.beside(strings.TrimRight(fmt.Sprintf("  %-3s %s", n.Name(), n.About.Title), " "),
		strings.TrimSuffix(string(n.Kind)+", "+n.About.Holds(), ", "))
	// The bar sets what may be an agent's words apart from mam's.
	most := 2
	if n.Subject == (need.Subject{}) { // what a run waits for ends with its cure
		most = 4
	}
	lines := append([]string{about}, p.wrap(indent+"| ", p.aimed(n.Exact()), most)...)
	return append(lines, p.commands(indent, n.Answers)...)
}

func (p summaryPage) failed(s view.Summary) (lines []string) {
	for _, t := range s.Failed {
		facts := []string{t.Holds()}
		if t.Rounds > 0 && (t.Holds() == "" || p.width >= 100) {
			facts = []string{text.Count(t.Rounds, "round"), t.Took(), t.Holds()}
		}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		lines = append(lines, p.beside(fmt.Sprintf("  %-3s %s", t.TaskID, t.Title), strings.Join(facts, ", ")))
		lines = slices.Concat(lines, p.wrap(indent, p.aimed(s.Standing(t)), 2), p.flags(s.Flags(t)))
	}
	return lines
}

// merged writes a table whose heading is the section's. On a narrow screen it drops columns, from the right.
func (p summaryPage) merged(s view.Summary) (lines []string) {
	const leastTitle, widestAgents = 26, 24
	const gateColumn = 4
	names := func(s string) string { return ansi.Truncate(oneLine(s), widestAgents, "…") }
	rows := [][]string{{oneLine(s.MergedInto()), "SIZE", "ROUNDS", "AGENTS", "GATE", "TIME", "TOKENS"}}
	for _, t := range s.Merged {
		title := fmt.Sprintf("  %-3s %s", t.TaskID, oneLine(t.Title))
		rows = append(rows, []string{
			title, t.Lines(), strconv.Itoa(t.Rounds), names(t.Agents()), names(t.Gates()), t.Took(), t.Used(),
		})
	}
	if !s.AnyGatedAfar() {
		rows = view.All(rows, func(row []string) []string { return slices.Delete(row, gateColumn, gateColumn+1) })
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	room, columns := p.width, 1
	for ; columns < len(widths) && room-widths[columns]-2 >= min(widths[0], leastTitle); columns++ {
		room -= widths[columns] + 2
	}
	room = min(room, widths[0])
	for i, row := range rows {
		line := ansi.Truncate(row[0], room, "…")
		line += strings.Repeat(" ", room-ansi.StringWidth(line))
		for c := 1; c < columns; c++ {
			cell := cmp.Or(row[c], "-")
			gap := strings.Repeat(" ", widths[c]-ansi.StringWidth(cell))
			if rows[0][c] == "AGENTS" || rows[0][c] == "GATE" {
				line += "  " + cell + gap
			} else {
				line += "  " + gap + cell
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
		if i > 0 {
			t := s.Merged[i-1]
			lines = slices.Concat(lines, p.wrap(indent, s.Standing(t), 1), p.flags(s.Flags(t)))
		}
	}
	if s.SameMake {
		lines = append(lines, p.wrap("  ! ", view.AllSameMake, 1)...)
	}
	return lines
}

// flags gives each a line or, where room is short, all one. No label is then lost to another flag's files or words.
func (p summaryPage) flags(flags []view.Flag) (lines []string) {
	const lead = "    ! "
	if !p.tight || len(flags) == 0 {
		for _, f := range flags {
			lines = append(lines, p.wrap(lead, f.String(), 1)...)
		}
		return lines
	}
	words := view.All(flags, view.Flag.String)
	last := len(flags) - 1
	for i := last - 1; i >= 0; i-- {
		if ansi.StringWidth(lead+strings.Join(words[:last], "; ")+"; "+flags[last].Label+"…") > p.width {
			words[i] = flags[i].Label
		}
	}
	return []string{p.cut(lead + oneLine(strings.Join(words, "; ")))}
}

func (p summaryPage) others(s view.Summary, tasks []view.SummaryTask) (lines []string) {
	for _, t := range tasks {
		head := fmt.Sprintf("  %-3s %-9s  %s", t.TaskID, t.Status, oneLine(t.Title))
		about := p.aimed(strings.Trim(s.Standing(t)+"; "+t.Holds(), "; "))
		if ansi.StringWidth(about) <= p.width/2 {
			lines = append(lines, p.beside(head, about))
		} else {
			lines = append(append(lines, p.cut(head)), p.wrap(indent, about, 1)...)
		}
		if t.Commit != "" {
			lines = append(lines, p.flags(s.Flags(t))...)
		}
	}
	return lines
}

func (p summaryPage) next(steps []view.NextStep) (lines []string) {
	widest := 0
	for _, step := range steps {
		widest = max(widest, ansi.StringWidth(oneLine(step.What)))
	}
	for _, step := range steps {
		what := oneLine(step.What)
		lead := "  " + what + ":" + strings.Repeat(" ", 1+widest-ansi.StringWidth(what))
		commands := p.commands(lead, step.Commands)
		if p.crowded {
			commands = commands[:1]
		}
		lines = append(lines, commands...)
	}
	return lines
}

// commands writes alternatives, as many to a line as fit.
func (p summaryPage) commands(lead string, commands []string) (lines []string) {
	const or = "  or  "
	for _, command := range commands {
		command = strings.ReplaceAll(text.Clean(command), "\n", " ")
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+or+command) <= p.width {
			lines[last] += or + command
			continue
		}
		lines = append(lines, lead+command)
		lead = strings.Repeat(" ", ansi.StringWidth(lead))
	}
	return lines
}

// beside puts a few words after a title, which gives way to them.
func (p summaryPage) beside(title, words string) string {
	if words == "" {
		return p.cut(title)
	}
	words = "  (" + oneLine(words) + ")"
	left := p
	left.width = max(p.width/3, p.width-ansi.StringWidth(words))
	return p.cut(left.cut(title) + words)
}

func (p summaryPage) cut(line string) string {
	return ansi.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(text.Clean(line)), p.width, "…")
}

func oneLine(s string) string { return text.Line(s, math.MaxInt) }

// wrap writes a text after a lead, in at most so many lines if the page is tight. It keeps a `command` on one line.
func (p summaryPage) wrap(lead, words string, most int) (lines []string) {
	room := max(1, p.width-ansi.StringWidth(lead))
	for rest := oneLine(words); rest != ""; {
		line := cmp.Or(ansi.Truncate(rest, room, ""), rest)
		if line != rest && p.tight && len(lines) == most-1 {
			return append(lines, lead+ansi.Truncate(rest, room, "…"))
		}
		if line != rest {
			line = line[:breakIn(line, rest)]
		}
		lines, rest = append(lines, lead+line), strings.TrimSpace(rest[len(line):])
		lead = strings.Replace(lead, "!", " ", 1)
	}
	return lines
}

// breakIn returns where to end a line that is the beginning of a text: at its last space outside backticks, if any.
func breakIn(line, whole string) int {
	end, quoted := len(line), false
	for i := range len(line) + 1 {
		quoted = quoted != (whole[i] == '`')
		if whole[i] == ' ' && !quoted {
			end = i
		}
	}
	return end
}
