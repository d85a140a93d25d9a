package task_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/task"
)

func TestASecondRunJoinsIsRefusedOrTakesThePlaceOfOneThatCannotMove(t *testing.T) {
	now := time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)
	running := task.Run{Stage: task.Running, Orders: task.Orders{Gate: "make", Parallel: 2}}
	idle, late := running, running
	idle.Idle, late.Orders.Until = true, now
	other := task.Orders{Parallel: 3}
	for name, c := range map[string]struct {
		run     task.Run
		owner   proc.Life
		asked   task.Orders
		join    bool
		refusal string
	}{
		"no flags":       {run: running, owner: proc.Alive, join: true},
		"the same flags": {run: running, owner: proc.Alive, asked: running.Orders, join: true},
		"another flag":   {run: running, owner: proc.Alive, asked: other, refusal: "--parallel"},
		"no gate": {
			run: running, owner: proc.Alive, asked: task.Orders{NoGate: true}, refusal: "--no-gate",
		},
		"killed":                   {run: running, owner: proc.Gone, join: true},
		"killed, and another flag": {run: running, owner: proc.Gone, asked: other},
		"idle, and another flag":   {run: idle, owner: proc.Alive, asked: other},
		"past its time":            {run: late, owner: proc.Alive, refusal: "ending"},
		"killed, past its time":    {run: late, owner: proc.Gone},
		"killed in its checks":     {run: task.Run{Stage: task.Checking}, owner: proc.Gone},
	} {
		join, err := c.run.Admit(c.asked, c.owner, now)
		if join != c.join || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: %t, %v", name, join, err)
		}
	}
}

func TestTheReviewerIsOfAnotherMakeIfThereIsOne(t *testing.T) {
	run := task.Run{
		Orders: task.Orders{Agents: []string{"work"}, Reviewers: []string{"home", "codex"}},
		Plan:   task.Plan{Makes: map[string]string{"work": "claude", "home": "claude", "codex": "codex"}},
	}
	cast := func(asked string) string {
		creator, reviewer := run.Preferred(task.Task{Agent: asked})
		return creator + " " + reviewer
	}
	if usual, pinned := cast(""), cast("codex"); usual != "work codex" || pinned != "codex home" {
		t.Errorf("%s, and %s", usual, pinned)
	}
	if !run.Orders.Drop("codex") || run.Orders.Drop("work") || cast("") != "work home" {
		t.Errorf("without codex: %s", cast(""))
	}
}

func TestUntilIsTheNextTimeThatTheClockShowsIt(t *testing.T) {
	zone := time.FixedZone("", 9*3600)
	now := time.Date(2030, 1, 31, 22, 0, 0, 0, zone)
	morning := time.Date(2030, 2, 1, 7, 0, 0, 0, zone)
	for typed, want := range map[string]time.Time{
		"07:00": morning, "7:00": morning, " 7 am": morning, "2030-02-01 07:00": morning, "23:00": now.Add(time.Hour),
		"25:00": {}, "soon": {}, "": {},
	} {
		if got, err := task.ParseUntil(typed, now); !got.Equal(want) || (err != nil) != want.IsZero() {
			t.Errorf("%q: %s, %v", typed, got, err)
		}
	}
}
