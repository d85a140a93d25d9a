package top

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/task"
)

const refresh = time.Second

// model is the screen's state. Only Update changes it.
type model struct {
	Dashboard
	ctx           context.Context
	width, height int

	// tasks belongs to the cycle that reads the records, and not to Update.
	tasks     task.Board
	records   records
	standings []launch.Standing
	// readErr and lookErr are those of the last attempts.
	readErr, lookErr error
	summary          string
	rows             []row

	// cursor is the selected row, and selected its key, which is empty until a key is pressed.
	cursor   int
	selected string
	// first is the first line of the list that is on the screen.
	first   int
	page    *page
	asked   *question
	writing *draft
	note    string
	// presses tells an answer that is still wanted from one that the person has moved on from.
	presses int
}

// question waits for the next key, which agrees if it is y.
type question struct {
	words, declined string
	agreed          func() tea.Cmd
}

func (m *model) ask(words, declined string, agreed func() tea.Cmd) {
	m.asked = &question{words, declined, agreed}
}

// change is a message that finishes, on the model, what a command did apart from the keys.
type change func() tea.Cmd

func later(cmd tea.Cmd) tea.Cmd {
	return tea.Tick(refresh, func(time.Time) tea.Msg { return cmd() })
}

// Init starts two cycles, so that jobs and budgets go on while a multiplexer is frozen.
func (m *model) Init() tea.Cmd { return tea.Batch(m.readRecords, m.lookAtSessions) }

func (m *model) readRecords() tea.Msg {
	read, err := m.Board.read(m.ctx, &m.tasks)
	ensureErr := m.Supervisor.Ensure(m.ctx)
	return change(func() tea.Cmd {
		m.readErr = errors.Join(err, ensureErr)
		if err == nil {
			m.records = read
			m.rebuild()
		}
		return later(m.readRecords)
	})
}

func (m *model) lookAtSessions() tea.Msg {
	standings, err := m.Board.Inbox.Survey(m.ctx, m.Board.Workspace)
	return change(func() tea.Cmd {
		m.standings = standings
		m.lookErr = err
		if m.rows != nil {
			m.rebuild()
		}
		return later(m.lookAtSessions)
	})
}

func (m *model) rebuild() {
	f := m.Board.frame(m.records, m.standings)
	m.summary = f.summary()
	m.rows = f.rows(time.Now(), m.width)
	if i := slices.IndexFunc(m.rows, func(r row) bool { return r.key != "" && r.key == m.selected }); i >= 0 {
		m.cursor = i
		return
	}
	// When the person's row goes, none is selected, so that a key meant for it acts on no other.
	m.cursor = 0
	if m.selected == "" {
		m.move(1)
	}
}

// move steps over so many selectable rows, or as far as there are any.
func (m *model) move(steps int) {
	direction := 1
	if steps < 0 {
		direction = -1
	}
	for i := m.cursor + direction; steps != 0 && i >= 0 && i < len(m.rows); i += direction {
		if m.rows[i].key != "" {
			m.cursor = i
			steps -= direction
		}
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.rows != nil {
			m.rebuild()
		}
	case change:
		return m, msg()
	case tea.PasteMsg:
		if m.writing != nil {
			m.writing.words = append(m.writing.words, []rune(msg.Content)...)
		}
	case tea.KeyPressMsg:
		if m.writing != nil {
			return m, m.write(msg)
		}
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *model) press(key string) tea.Cmd {
	asked := m.asked
	m.presses++
	m.note = ""
	m.asked = nil
	const farthest = 1 << 30
	steps := map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -m.room(), "pgdown": m.room(), "space": m.room(),
		"home": -farthest, "g": -farthest, "end": farthest, "G": farthest,
	}[key]
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case asked != nil:
		if key == "y" || key == "Y" {
			return asked.agreed()
		}
		m.note = asked.declined
		return nil
	case m.page != nil && (key == "q" || key == "esc"):
		m.page = nil
		return nil
	case m.page != nil:
		m.page.first += steps
		return m.act(key, m.page.about)
	case key == "q":
		return tea.Quit
	case len(m.rows) == 0:
		return nil
	}
	m.move(steps)
	if m.rows[m.cursor].key == "" {
		m.note = "No row is selected: choose one with ↓."
		return nil
	}
	m.selected = m.rows[m.cursor].key
	return m.act(key, m.rows[m.cursor].about)
}
