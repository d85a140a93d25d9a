package top

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// need returns an open need as it was last read.
func (m *model) need(id need.ID) (view.Need, bool) {
	i := slices.IndexFunc(m.records.needs, func(n view.Need) bool { return n.ID == id })
	if i < 0 {
		return view.Need{}, false
	}
	return m.records.needs[i], true
}

// choiceOf returns the choice that a key stands for, if any.
func choiceOf(n view.Need, key string) string {
	if number, err := strconv.Atoi(key); err == nil && number > 0 && number <= len(n.Choices) {
		return n.Choices[number-1]
	}
	if choice := map[string]string{"y": sdk.Allow, "n": sdk.Deny}[key]; slices.Contains(n.Choices, choice) {
		return choice
	}
	return ""
}

// actOnNeed does what a key asks of a need, and reports whether the key is one of a need's own.
// Each shows the whole need first, and no choice is taken until its end has been on the screen.
func (m *model) actOnNeed(key string, about Subject) bool {
	n, open := m.need(about.Need)
	choice := choiceOf(n, key)
	switch {
	case !open && len(key) == 1 && strings.ContainsAny(key, "vynw123456789"):
		m.note = fmt.Sprintf("%s needs no answer any more.", about.Need)
		return true
	case key != "v" && choice == "" && (key != "w" || !n.TakesText):
		return false
	}
	if body := wholeNeed(n); m.page == nil || m.page.body != body {
		m.page = &page{about: about, title: fmt.Sprintf("%s: %s, of %s", n.ID, n.Kind, n.Name()), body: body}
	}
	switch {
	case key == "v":
	case key == "w":
		m.writing = &draft{to: n.ID}
	case choice != sdk.Deny && m.page.first+m.room() < len(m.page.layOut(m.width)):
		m.note = "There is more below. Read to the end, and press " + key + " again."
	default:
		m.ask(fmt.Sprintf("Answer %s with %s?", n.ID, text.Line(choice, 50)), "Nothing was answered.",
			func() tea.Cmd { return m.answer(n.ID, choice) })
	}
	return true
}

func wholeNeed(n view.Need) string {
	body := n.Exact() + "\n"
	for i, choice := range n.Choices {
		body += fmt.Sprintf("\n%d  %s", i+1, text.Line(choice, 400))
	}
	return strings.ReplaceAll(body+"\n\n"+n.Next, "\t", "    ")
}

// needKeys lists the keys that answer a need.
func (m *model) needKeys(id need.ID) (keys string) {
	n, open := m.need(id)
	switch {
	case !open:
		return ""
	case slices.Contains(n.Choices, sdk.Allow):
		keys = "y allow  n deny  "
	case len(n.Choices) > 0:
		keys = fmt.Sprintf("1-%d choose  ", min(len(n.Choices), 9))
	}
	if n.TakesText {
		keys += "w write  "
	}
	return keys + "v view  "
}

// draft is an answer in the person's own words, while it is being written.
type draft struct {
	to    need.ID
	words []rune
}

func (m *model) write(key tea.KeyPressMsg) tea.Cmd {
	d := m.writing
	switch key.String() {
	case "ctrl+c", "esc":
		m.writing, m.note = nil, "Nothing was answered."
	case "enter":
		m.writing = nil
		return m.answer(d.to, string(d.words))
	case "backspace":
		d.words = d.words[:max(0, len(d.words)-1)]
	default:
		d.words = append(d.words, []rune(key.Text)...)
	}
	return nil
}

func (m *model) answer(id need.ID, typed string) tea.Cmd {
	m.page = nil
	return m.work("Answering "+id.String()+"…", func() (string, error) {
		if err := m.RefuseInPane("answer"); err != nil {
			return "", err
		}
		_, given, err := m.Board.Inbox.Answer(m.ctx, id, typed)
		return fmt.Sprintf("%s is answered: %s", id, given), err
	})
}
