package top

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// actOnTask does what a key asks of a task, and reports whether the key is one of a task's own.
func (m *model) actOnTask(key string, about Subject) (tea.Cmd, bool) {
	id := about.Task
	release := func(ctx context.Context, ids []task.ID) error { return m.Backlog.Release(ctx, ids, "") }
	switch key {
	case "r", "enter":
		return m.open(&page{about: about, title: "Task " + id.String()}, func() (string, error) {
			return m.taskReport(id)
		}), true
	case "d":
		return m.open(&page{about: about, title: "Work of " + id.String()}, func() (string, error) {
			return m.taskDiff(id)
		}), true
	case "c":
		m.ask(fmt.Sprintf("Cancel %s? Its work is kept.", id), "Nothing was cancelled.",
			m.steer(id, m.Backlog.Cancel, "is cancelled. Try again with: "+m.Board.Command+" task retry "+id.String()))
	case "h":
		m.ask(fmt.Sprintf("Hold %s? It loses its agents, and keeps its work.", id), "Nothing was held.",
			m.steer(id, m.Backlog.Hold, "is held. Let it go on with: "+m.Board.Command+" task release "+id.String()))
	case "u":
		m.ask(fmt.Sprintf("Release %s, and accept what it has paused on?", id), "Nothing was released.",
			m.steer(id, m.usersOnly("task release", release), "is released."))
	case "t":
		m.ask(fmt.Sprintf("Have %s begin again from the branch's tip?", id), "Nothing was retried.",
			m.steer(id, m.usersOnly("task retry", m.Backlog.Retry), "is to begin again."))
	default:
		return nil, false
	}
	return nil, true
}

// steering is a person's change to some tasks.
type steering = func(context.Context, []task.ID) error

func (m *model) usersOnly(command string, act steering) steering {
	return func(ctx context.Context, ids []task.ID) error {
		if err := m.RefuseInPane(command); err != nil {
			return err
		}
		return act(ctx, ids)
	}
}

func (m *model) steer(id task.ID, act steering, done string) func() tea.Cmd {
	return func() tea.Cmd {
		return m.work("Changing "+id.String()+"…", func() (string, error) {
			return id.String() + " " + done, act(m.ctx, []task.ID{id})
		})
	}
}

// taskKeys lists the keys that are of use for a task. The screen has no room for all.
func (m *model) taskKeys(id task.ID) string {
	switch t, _ := m.records.backlog.task(id); {
	case t.Status.UnderWay():
		return "p peek  a attach  r report  d diff  c cancel  h hold"
	case t.Status == task.Paused:
		return "r report  d diff  c cancel  u release  t retry"
	case t.Status == task.Failed:
		return "r report  d diff  c cancel  t retry"
	}
	return "r report  d diff"
}

func (m *model) taskDiff(id task.ID) (string, error) {
	t, err := m.Board.Registry.Task(m.ctx, m.Board.Workspace, id)
	if err != nil {
		return "", err
	}
	var diff strings.Builder
	err = m.Backlog.Diff(m.ctx, t, &diff)
	return cmp.Or(diff.String(), "It changes nothing."), err
}

func (m *model) taskReport(id task.ID) (string, error) {
	r, workspace := m.Board.Registry, m.Board.Workspace
	t, taskErr := r.Task(m.ctx, workspace, id)
	spec, specErr := r.TaskSpec(m.ctx, workspace, id)
	l, loopErr := view.RoundsOf(m.ctx, r, t)
	if err := cmp.Or(taskErr, specErr, loopErr); err != nil {
		return "", err
	}
	body := fmt.Sprintf("%s\n%s. %s\n%s\n", t.Title, t.Status, t.Detail, view.NextForTask(t, l))
	if n := l.Round(); n > 0 && l.Rounds[n-1].Output != "" {
		body += fmt.Sprintf("\n--- Round %d: the gate's output\n%s\n", n, l.Rounds[n-1].Output)
	}
	body += m.stepReports(l)
	for _, part := range (view.TaskDossier{Goal: spec.Goal, Acceptance: spec.Acceptance}).Sections() {
		body += fmt.Sprintf("\n--- %s\n%s\n", part[0], part[1])
	}
	return body, nil
}
