package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// MaxMarkdown is the most that GitHub takes in a pull request or a comment. It counts characters, and mam bytes.
const MaxMarkdown = 65536

// mostRows is more than that has room for.
const mostRows = MaxMarkdown / 20

// Markdown is the summary for pasting, in at most [MaxMarkdown] bytes.
func (s Summary) Markdown() string {
	return s.Fit(mostRows, func(s Summary) string { return markdown{}.page(s, s.Headline()+" "+s.State()) },
		func(page string) bool { return len(page) <= MaxMarkdown })
}

// PullRequestBody sums up some tasks for people on other machines, in at most room bytes. It is about their merged
// work, also where a rework of that is under way or has failed.
func PullRequestBody(board *task.Board, stored task.Backlog, ids []task.ID, room int) string {
	merged := new(task.Board)
	for _, id := range ids {
		t, err := board.Get(id)
		if err != nil { // it has been cleaned away
			continue
		}
		if t.Commit != "" && t.Status != task.Merged {
			t.Status, t.Reworks = task.Merged, t.Reworked
		}
		t.Detail = ""
		merged.Put(t)
	}
	s, m := SummaryOfTasks(merged, stored, ids), markdown{local: localPaths(stored.LastBegun().Plan)}
	return s.Fit(mostRows, func(s Summary) string { return m.page(s, s.Headline()+" "+s.Total.String()) },
		func(page string) bool { return len(page) <= room })
}

// localPaths matches the part of a path that only this machine has: the user's checkout, a home or a temp folder.
func localPaths(plan task.Plan) *regexp.Regexp {
	local := `\B/(home|Users|root|tmp|private|var/folders)/([^\s/]+/)*`
	if plan.Home != "" {
		local = regexp.QuoteMeta(plan.Home) + `/?|` + local
	}
	return regexp.MustCompile(local)
}

// markdown writes a summary. What local matches, if it is set, is taken out of agents' text.
type markdown struct{ local *regexp.Regexp }

func (m markdown) page(s Summary, opening string) string {
	blocks := []string{m.text(opening, 1000)}
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			blocks = append(blocks, "### "+heading, strings.Join(lines, "\n"))
		}
	}
	section("Needs you", All(s.Needs, m.need))
	section("Failed", m.items(s, s.Failed))
	section("Merged", m.table(s))
	section("For a second look", m.flags(s))
	section("Taken out", m.items(s, s.Dropped))
	section("Still to do", m.items(s, s.Open))
	if left := s.LeftOut.String(); left != "" {
		blocks = append(blocks, "Not shown: "+left+".")
	}
	section("Next", All(s.Next, func(n NextStep) string {
		return fmt.Sprintf("- %s: %s", m.text(n.What, 200), strings.Join(All(n.Commands, code), " or "))
	}))
	return strings.Join(blocks, "\n\n") + "\n"
}

func (m markdown) need(n SummaryNeed) string {
	about := strings.TrimSpace(fmt.Sprintf("**%s** %s", m.text(n.Name(), 100), m.text(n.About.Title, 200)))
	return fmt.Sprintf("- %s (%s): %s\n  - %s", about, n.Kind, m.text(n.Exact(), 1000),
		strings.Join(All(n.Answers, code), " or "))
}

func (m markdown) items(s Summary, tasks []SummaryTask) []string {
	return All(tasks, func(t SummaryTask) string {
		about := m.text(strings.Trim(s.Standing(t)+"; "+t.Holds(), "; "), 1200)
		item := fmt.Sprintf("- **%s** %s (%s): %s", t.TaskID, m.text(t.Title, 200), t.Status, about)
		return strings.TrimSuffix(item, ": ")
	})
}

func (m markdown) table(s Summary) []string {
	if len(s.Merged) == 0 {
		return nil
	}
	rows := []string{"| Task | Title | Size | Rounds | Written/reviewed by | Time | Tokens |", "|-|-|-:|-:|-|-:|-:|"}
	afar := s.AnyGatedAfar()
	if afar {
		rows = []string{rows[0] + " Gate |", rows[1] + "-|"}
	}
	for _, t := range s.Merged {
		title := m.text(t.Title, 200)
		if standing := s.Standing(t); standing != "" {
			title += " (" + m.text(standing, 200) + ")"
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %d | %s | %s | %s |", t.TaskID, title, t.Lines(), t.Rounds,
			m.text(t.Agents(), 200), cmp.Or(t.Took(), "-"), cmp.Or(t.Used(), "-")))
		if afar {
			rows[len(rows)-1] += " " + m.text(t.Gates(), 200) + " |"
		}
	}
	return rows
}

func (m markdown) flags(s Summary) (lines []string) {
	if s.SameMake {
		lines = append(lines, "- "+AllSameMake)
	}
	for _, t := range slices.Concat(s.Failed, s.Merged, s.Open) {
		flags := s.Flags(t)
		if len(flags) == 0 {
			continue
		}
		lines = append(lines, fmt.Sprintf("- **%s** %s", t.TaskID, m.text(t.Title, 200)))
		for _, f := range flags {
			lines = append(lines, "  - "+m.text(f.String(), 1000))
		}
	}
	return lines
}

// markup matches what Markdown gives a meaning within a line. lure matches where a forge would see a mention, an
// issue, an address or an emoji, which it does even after a backslash.
var (
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*_~\\[\\]<>|&$]") })
	lure   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@#]|:[a-z/+-]|\bgh-|\bwww\.`) })
)

// text makes one line of at most limit characters that stays text. It must not begin a line of the page.
func (m markdown) text(s string, limit int) string {
	if m.local != nil {
		s = m.local.ReplaceAllString(text.Clean(s), "")
	}
	const wordJoiner = "\u2060" // it is not seen
	s = lure().ReplaceAllStringFunc(text.Line(s, limit), func(sign string) string {
		return sign[:1] + wordJoiner + sign[1:]
	})
	return markup().ReplaceAllString(s, `\$0`)
}

// code sets a command between more backticks than it has.
func code(command string) string {
	command = strings.ReplaceAll(text.Clean(command), "\n", " ")
	if fence := strings.Repeat("`", strings.Count(command, "`")); fence != "" {
		return "`" + fence + " " + command + " `" + fence
	}
	return "`" + command + "`"
}
