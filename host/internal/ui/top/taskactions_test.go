package top

import (
	"errors"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/test/rig/sim"
)

// desk is a dashboard whose keys and readings a test drives by hand.
type desk struct {
	*model
	w *sim.World
}

func deskWith(t *testing.T, w *sim.World, planted task.Task) desk {
	planted.Workspace = w.Workspace
	w.Must(w.Registry.Update(t.Context(), func(tx *registry.Tx) error {
		return tx.AddTask(t.Context(), &planted, task.Spec{Goal: "the goal"})
	}))
	d := desk{w: w, model: &model{ctx: t.Context(), width: 80, height: 24, Dashboard: Dashboard{
		Board:        Board{Workspace: w.Workspace, Registry: w.Registry, Command: "mam"},
		Backlog:      backlog.Backlog{Registry: w.Registry, Workspace: w.Workspace},
		Supervisor:   w.Supervisor,
		RefuseInPane: func(string) error { return nil },
	}}}
	d.Update(d.readRecords())
	return d
}

// sees presses keys, and fails the test unless the screen then has some words.
func (d desk) sees(keys, words string) {
	d.w.T.Helper()
	for _, key := range keys {
		if cmd := d.press(string(key)); cmd != nil {
			d.Update(cmd())
		}
	}
	d.Update(d.readRecords())
	if screen := d.View().Content; !strings.Contains(screen, words) {
		d.w.T.Errorf("after %q, want %q in:\n%s", keys, words, screen)
	}
}

func TestATasksKeysAskAndThenSteerIt(t *testing.T) {
	for _, c := range []struct {
		status      task.Status
		key, offer  string
		wantToStand string
	}{
		{task.Working, "h", "h hold", "1 held"},
		{task.Working, "c", "c cancel", "1 cancelled"},
		{task.Paused, "u", "u release", "1 ready"},
		{task.Failed, "t", "t retry", "1 ready"},
	} {
		t.Run(c.offer, func(t *testing.T) {
			sim.Run(t, func(t *testing.T, w *sim.World) {
				d := deskWith(t, w, task.Task{Title: "a task", Status: c.status})
				d.sees("r", "the goal")
				d.sees("q", c.offer)
				d.sees(c.key, "[y/N]")
				d.sees("n", "Tasks: 1 "+string(c.status))
				d.sees(c.key+"y", "Tasks: "+c.wantToStand)
			})
		})
	}
}

func TestInAPaneNoKeyLetsATaskGoOn(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		d := deskWith(t, w, task.Task{Title: "a task", Status: task.Paused})
		d.RefuseInPane = func(command string) error { return errors.New(command + " is refused") }
		d.sees("uy", "task release is refused")
		d.sees("ty", "task retry is refused")
		d.sees("", "Tasks: 1 paused")
	})
}
