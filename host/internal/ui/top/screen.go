package top

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/host/internal/ground/text"
)

// room is the height between the title and the two lines at the foot.
func (m *model) room() int { return max(1, m.height-3) }

func (m *model) View() tea.View {
	title := m.summary
	leave := "q quit"
	first := &m.first
	var lines []string
	if p := m.page; p != nil {
		title = p.title
		leave = "q back"
		first = &p.first
		lines = p.layOut(m.width)
	} else {
		lines = m.list()
	}
	*first = max(0, min(*first, len(lines)-m.room()))
	shown := make([]string, m.room())
	last := *first + copy(shown, lines[*first:])
	keys := leave + "  ↑↓ move  " + m.keys()
	if m.writing != nil {
		keys = "enter send  esc give up"
	}
	if len(lines) > m.room() {
		keys += fmt.Sprintf("  %d-%d/%d", *first+1, last, len(lines))
	}
	frame := append(append([]string{bold.Styled(title)}, shown...), bold.Styled(text.Line(m.status(), 400)),
		faint.Styled(keys))
	for i := range frame {
		frame[i] = ansi.Truncate(frame[i], m.width, "…")
	}
	v := tea.NewView(strings.Join(frame, "\n"))
	v.AltScreen = true
	return v
}

// keys lists those that act on what is selected.
func (m *model) keys() string {
	var about Subject
	switch {
	case m.page != nil:
		about = m.page.about
	case m.cursor < len(m.rows):
		about = m.rows[m.cursor].about
	}
	switch answers := m.needKeys(about.Need); {
	case about.isTask():
		return answers + m.taskKeys(about.Task)
	case answers != "":
		return answers + "p peek  a attach  r report  c cancel"
	}
	return "p peek  a attach  r report  c cancel  e extend"
}

func (m *model) status() string {
	if d := m.writing; d != nil {
		// The end is what is being typed.
		words := text.Clean(string(d.words)) + "▏"
		return "Answer: " + ansi.TruncateLeft(words, ansi.StringWidth(words)+len("Answer: ")+2-m.width, "…")
	}
	if m.asked != nil {
		return m.asked.words + " [y/N]"
	}
	if err := cmp.Or(m.readErr, m.lookErr); err != nil && m.note == "" {
		return "This may be out of date: " + err.Error()
	}
	return m.note
}

// list draws every row, and scrolls so that the selected one is in view, with the heading above it.
func (m *model) list() []string {
	var lines []string
	for i, r := range m.rows {
		selected := i == m.cursor && r.key != ""
		drawn := r.marked(selected)
		style := r.style
		if selected {
			style = ansi.Style{}.Reverse(true)
		}
		top := len(lines)
		lines = append(lines, style.Styled(drawn[0]))
		for _, next := range drawn[1:] {
			lines = append(lines, strings.Split(ansi.Hardwrap(next, m.width, true), "\n")...)
		}
		if selected {
			m.first = max(min(m.first, top-2), min(top, len(lines)-m.room()))
		}
	}
	return lines
}

// layOut wraps the body once for each width, since a report may be megabytes long.
func (p *page) layOut(width int) []string {
	if p.lines == nil || p.width != width {
		body := p.body
		if !p.screen {
			body = ansi.Wrap(body, width, "")
		}
		p.lines = strings.Split(body, "\n")
		p.width = width
	}
	return p.lines
}
