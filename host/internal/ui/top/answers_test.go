package top

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/answer"
	"mam.local/mam/host/test/rig/sim"
)

func deskBefore(t *testing.T, w *sim.World, prompt, awaited string) (desk, *sim.Agent) {
	agent := w.Start("a", sim.Obeys)
	w.AwaitEvent(w.Submit("a", prompt), awaited)
	d := deskWith(t, w, task.Task{Status: task.Held})
	d.Board.Inbox = answer.Inbox{Registry: w.Registry, Jobs: w.Jobs, Panes: w.Panes}
	return d, agent
}

func TestNothingIsAllowedUntilAllOfItHasBeenShown(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		command := "echo \x1b[8m" + strings.Repeat("harmless ", 300) + "&& rm -r x"
		d, agent := deskBefore(t, w, "ask "+command, "stalled:blocked")
		d.sees("", "y allow  n deny")
		d.sees("yy", "There is more below")
		d.sees("", `echo \u001b[8m`)
		d.sees("G", "rm -r x")
		d.sees("yq", "Nothing was answered")
		d.sees("yy", "n1 is answered: allow")
		agent.Set(func(s *sim.State) {
			if len(s.Answers) != 1 {
				t.Errorf("the agent got %q", s.Answers)
			}
		})
	})
}

func TestAQuestionIsAnsweredInThePersonsOwnWords(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		d, _ := deskBefore(t, w, "question which one?", "which one?")
		d.sees("w", "enter send")
		for _, msg := range []tea.Msg{
			tea.KeyPressMsg{Code: 'q', Text: "q"}, tea.KeyPressMsg{Code: 'x', Text: "x"},
			tea.KeyPressMsg{Code: tea.KeyBackspace}, tea.PasteMsg{Content: " 한글"},
		} {
			d.Update(msg)
		}
		d.sees("", "Answer: q 한글")
		_, send := d.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
		d.Update(send())
		if got := w.Text(d.records.jobs[0].ID, registry.Reply); got != "q 한글" {
			t.Errorf("the reply is %q", got)
		}
	})
}
