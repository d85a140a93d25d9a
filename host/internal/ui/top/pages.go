package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

// page is a text that covers the list.
type page struct {
	about       Subject
	title, body string
	// first is the first line on the screen.
	first int
	// screen marks a pane's picture, which is cut at the edge and shown from its end.
	screen bool
	// lines is the body as it was last laid out, for that width.
	lines []string
	width int
}

// open shows a page, and keeps it fresh until it is closed.
func (m *model) open(p *page, read func() (string, error)) tea.Cmd {
	m.page = p
	p.body = "Reading…"
	var load tea.Cmd
	loaded := false
	load = func() tea.Msg {
		body, err := read()
		if err != nil {
			body = err.Error()
		}
		body = strings.ReplaceAll(text.Screen(body), "\t", "    ")
		return change(func() tea.Cmd {
			if m.page != p {
				return nil
			}
			if p.screen && !loaded {
				p.first = len(body)
			}
			loaded = true
			if body != p.body {
				p.body = body
				p.lines = nil
			}
			return later(load)
		})
	}
	return load
}

func (m *model) peek(about Subject, s session.Session) tea.Cmd {
	return m.open(&page{about: about, title: "Screen of " + string(s.Name), screen: true}, func() (string, error) {
		look := m.Panes.Look(m.ctx, s)
		if look.Screen == "" {
			return "There is nothing to see. " + string(look.Drift), look.Err
		}
		return look.Screen, nil
	})
}

func (m *model) report(about Subject) tea.Cmd {
	return m.open(&page{about: about, title: "Report of " + about.work()}, func() (string, error) {
		if about.Job != "" {
			return m.jobReport(about.Job)
		}
		l, err := m.Board.Registry.Loop(m.ctx, about.Loop)
		if err != nil {
			return "", err
		}
		body := fmt.Sprintf("%s\n%s, in round %d of %d. %s\n%s\n", l.Title, l.Status, l.Round(), l.MaxRounds, l.Reason,
			view.NextForLoop(l))
		return body + m.stepReports(l), nil
	})
}

// stepReports returns what a loop's members have written, the newest first.
func (m *model) stepReports(l loop.Loop) (body string) {
	for _, s := range slices.Backward(l.Steps) {
		if s.Answered() {
			// A step's job may have been pruned, which must not hide the other reports.
			result, err := m.jobResult(s.Job)
			if err != nil {
				result = err.Error()
			}
			body += fmt.Sprintf("\n--- Round %d: %s by %s\n%s\n", s.Round, s.Kind, s.To, result)
		}
	}
	return body
}

func (m *model) jobResult(id job.ID) (string, error) {
	j, err := m.Board.Registry.Job(m.ctx, id)
	if err != nil {
		return "", err
	}
	outcome, err := view.OutcomeOf(m.ctx, m.Board.Registry, j)
	return cmp.Or(outcome.Result, j.Detail), err
}

func (m *model) jobReport(id job.ID) (string, error) {
	j, err := m.Board.Registry.Job(m.ctx, id)
	if err != nil {
		return "", err
	}
	d, err := view.DossierOf(m.ctx, m.Board.Registry, j)
	body := fmt.Sprintf("%s: %s, with a budget of %s\n%s\n", j.To, view.Standing(j), view.Span(j.Allowance()), j.Detail)
	for _, part := range [][2]string{
		{"Question", d.Question}, {"Result", d.Result}, {"Validation", d.Validation}, {"Last reply", d.LastReply},
		{"Screen", d.Screen}, {"Task", d.Prompt},
	} {
		if part[1] != "" {
			body += fmt.Sprintf("\n--- %s\n%s\n", part[0], part[1])
		}
	}
	return body, err
}
