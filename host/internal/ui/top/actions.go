package top

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

// act does what a key asks, on a subject.
func (m *model) act(key string, about Subject) tea.Cmd {
	if about.Need != 0 && m.actOnNeed(key, about) {
		return nil
	}
	if about.isTask() {
		if cmd, own := m.actOnTask(key, about); own {
			return cmd
		}
	}
	if key == "enter" {
		key = "r"
		if about.Job == "" && about.Loop == "" {
			key = "p"
		}
	}
	switch key {
	case "p", "a":
		i := slices.IndexFunc(m.records.sessions, func(s session.Session) bool { return s.Name == about.Session })
		switch {
		case i < 0 || m.records.sessions[i].Run.Pane.ID == "":
			m.note = "This row has no pane."
		case key == "p":
			return m.peek(about, m.records.sessions[i])
		default:
			return m.attach(m.records.sessions[i])
		}
	case "r", "c":
		switch {
		case about.Job == "" && about.Loop == "":
			m.note = "This row has no job."
		case key == "r":
			return m.report(about)
		default:
			m.ask("Cancel "+about.work()+" and all that it started?", "Nothing was cancelled.",
				func() tea.Cmd { return m.cancel(about) })
		}
	case "e":
		if about.Job != "" {
			return m.extend(about.Job)
		}
		m.note = "Only a job can be extended."
	}
	return nil
}

// work runs apart from the keys, and leaves its outcome in the note.
func (m *model) work(doing string, do func() (string, error)) tea.Cmd {
	m.note = doing
	return func() tea.Msg { return m.tell(do()) }
}

func (m *model) tell(outcome string, err error) change {
	return func() tea.Cmd {
		m.note = outcome
		if err != nil {
			m.note = err.Error()
		}
		return nil
	}
}

func (s Subject) work() string {
	if s.Job == "" {
		return string(s.Loop)
	}
	return "job " + string(s.Job)
}

func (m *model) cancel(about Subject) tea.Cmd {
	return m.work("Cancelling "+about.work()+"…", func() (string, error) {
		if about.Job == "" {
			_, err := m.Loops.Cancel(m.ctx, about.Loop)
			return "Cancelled " + about.work() + ".", err
		}
		j, err := m.Jobs.Cancel(m.ctx, about.Job, "cancelled from mam top")
		if j.Status != job.Cancelled {
			return fmt.Sprintf("Job %s had already ended (%s), and stays so.", j.ID, view.Ending(j)), err
		}
		return "Cancelled " + about.work() + ".", err
	})
}

func (m *model) extend(id job.ID) tea.Cmd {
	return m.work("Extending job "+string(id)+"…", func() (string, error) {
		j, err := m.Board.Registry.Job(m.ctx, id)
		if err == nil {
			j, err = m.Jobs.Extend(m.ctx, j, j.Terms.Budget)
		}
		return fmt.Sprintf("Job %s now has %s in all.", id, view.Span(j.Allowance())), err
	})
}

func (m *model) attach(s session.Session) tea.Cmd {
	m.note = "Attaching to " + string(s.Name) + "…"
	asked := m.presses
	return func() tea.Msg {
		command, err := pane.Mux(s).Attach(m.ctx, s.Run.Pane, m.Environ)
		if err != nil {
			return m.tell("", fmt.Errorf("attach to %s: %w", s.Name, err))
		}
		return change(func() tea.Cmd {
			if m.presses != asked {
				return nil
			}
			return m.visit(s.Name, command)
		})
	}
}

func (m *model) visit(name session.Name, command mux.Command) tea.Cmd {
	client := func(ctx context.Context) *exec.Cmd {
		cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
		cmd.Env = command.Environ
		return cmd
	}
	if command.Back == nil {
		return tea.ExecProcess(client(m.ctx), func(err error) tea.Msg {
			return m.tell("Back from "+string(name)+".", err)
		})
	}
	// The command only moves the person's client, and needs no terminal.
	return m.work(m.note, func() (string, error) {
		bounded, cancel := context.WithTimeout(m.ctx, 5*time.Second)
		defer cancel()
		return "To come back from a pane, press " + command.Leave + ".", client(bounded).Run()
	})
}
