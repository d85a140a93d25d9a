package loop_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

const (
	pass   = "[VERDICT: PASS]"
	refuse = "[VERDICT: NOT PASS]"
)

// play drives a loop through moves, each "what=answer", and fails unless the loop asks for exactly those.
// A step is "kind:session", and an answer of "!" is no result.
func play(t *testing.T, l *loop.Loop, moves ...string) {
	t.Helper()
	for _, move := range moves {
		want, answer, _ := strings.Cut(move, "=")
		i := slices.IndexFunc(l.Steps, func(s loop.Step) bool { return !s.Done })
		got := string(l.Phase)
		if l.Phase == loop.Stepping && i >= 0 {
			got = fmt.Sprintf("%s:%s", l.Steps[i].Kind, l.Steps[i].To)
		}
		if got != want || l.Status != loop.Running {
			t.Fatalf("at %q the loop is %s (%s), and asks for %s", move, l.Status, l.Reason, got)
		}
		switch l.Phase {
		case loop.Gating:
			l.Gated(map[string]loop.GateRun{
				"!":       {Failure: errors.New("tests failed"), Output: "FAIL: TestTabs"},
				"changed": {Changed: []string{"f"}}, "wrote f": {Written: []string{"f"}},
				"wrote g": {Written: []string{"g"}},
			}[answer])
		case loop.Freezing:
			l.Froze(loop.Work{Head: "head-" + answer, Tree: answer, BaseTree: "0"})
		case loop.Confirming:
			l.Confirmed(answer, nil)
		default:
			l.Steps[i].Job = job.ID(fmt.Sprint(i))
			l.Finish(i, loop.Outcome{Report: answer, Failure: map[string]string{"!": "timed out"}[answer]})
		}
	}
}

func begin(change func(*loop.Loop), reviewers ...session.Name) *loop.Loop {
	l := &loop.Loop{MaxRounds: 3, Team: loop.Team{Creator: "c", Reviewers: reviewers}}
	if change != nil {
		change(l)
	}
	l.Begin()
	return l
}

func expect(t *testing.T, l *loop.Loop, status loop.Status, round int) {
	t.Helper()
	if l.Status != status || l.Round() != round {
		t.Fatalf("the loop is %s in round %d (%s), want %s in %d", l.Status, l.Round(), l.Reason, status, round)
	}
}

func resume(t *testing.T, l *loop.Loop, r loop.Resumption) {
	t.Helper()
	if err := l.Resume(r); err != nil {
		t.Fatal(err)
	}
}

func withPlanner(l *loop.Loop) { l.Team.Planner = "p" }

func TestAPlanIsTalkedOverAndCanBeAskedForAgain(t *testing.T) {
	l := begin(func(l *loop.Loop) { l.Team.Planner, l.Plan, l.TalksLeft = "p", true, 5 }, "a")
	play(t, l, "plan:p", "challenge:c=no", "revise:p", "challenge:c=[ACCEPTED]", "implement:c", "freezing=1",
		"review:a=[REPLAN]\n"+refuse,
		"replan:p", "fix:c", "freezing=2", "review:a="+pass, "confirming=2")
	expect(t, l, loop.Passed, 2)
}

func TestAFailedGateGoesStraightBackAndIsBounded(t *testing.T) {
	l := begin(func(l *loop.Loop) { l.Gate.Command = "test" }, "a")
	play(t, l, "implement:c", "freezing=1", "gating=!")
	if prompt := l.Prompt(l.Steps[1], loop.Material{}); !strings.Contains(string(prompt), "FAIL: TestTabs") {
		t.Errorf("the repair is asked for with %s", prompt)
	}
	play(t, l, "repair:c", "freezing=1", "gating=!", "repair:c", "freezing=1", "gating=!")
	expect(t, l, loop.NotPassed, 3)
	if err := l.Resume(loop.Resumption{}); err == nil {
		t.Error("resumed with no round to spend")
	}
	resume(t, l, loop.Resumption{MaxRounds: 4})
	play(t, l, "repair:c", "freezing=1", "gating", "review:a="+pass, "confirming=1")
	expect(t, l, loop.Passed, 4)
}

func TestEveryReviewerMustPassTheSameTree(t *testing.T) {
	l := begin(nil, "a", "b")
	play(t, l, "implement:c", "freezing=1", "review:a="+pass, "review:b="+refuse, "fix:c", "freezing=2",
		"review:a="+refuse, "review:b="+pass,
		"fix:c", "freezing=2", "review:a="+refuse)
	expect(t, l, loop.NotPassed, 3)
}

func TestWorkThatChangedAfterTheFreezeIsReviewedAgain(t *testing.T) {
	l := begin(func(l *loop.Loop) { l.MaxRounds = 2 }, "a")
	play(t, l, "implement:c", "freezing=1", "review:a="+pass, "confirming=2", "freezing=2", "review:a="+pass,
		"confirming=3")
	expect(t, l, loop.NotPassed, 2)
}

func TestNoResultSpendsNoRoundAndIsNeverAPass(t *testing.T) {
	l := begin(nil, "a", "b")
	play(t, l, "implement:c=!", "implement:c", "freezing=1", "review:a="+pass, "review:b=!", "review:b=!")
	expect(t, l, loop.Paused, 1)
	resume(t, l, loop.Resumption{})
	play(t, l, "review:b=looks fine", "verdict:b=really fine")
	expect(t, l, loop.Paused, 1)
	resume(t, l, loop.Resumption{Reviewers: []session.Name{"a", "d"}})
	play(t, l, "review:d=fine", "verdict:d="+pass, "confirming=1")
	expect(t, l, loop.Passed, 1)
}

func TestADisputeGoesToThePlannerOrThePerson(t *testing.T) {
	dispute := []string{
		"implement:c", "freezing=1", "review:a=" + refuse, "review:b=" + pass, "fix:c=[REBUTTAL: a] no", "freezing=1",
	}
	l := begin(withPlanner, "a", "b")
	play(t, l, dispute...)
	play(t, l, "reconsider:a="+refuse, "arbitrate:p", "comply:c=[REBUTTAL] still no", "freezing=2", "review:a="+pass,
		"review:b="+pass, "confirming=2")

	l = begin(withPlanner, "a", "b")
	play(t, l, dispute...)
	play(t, l, "reconsider:a=[ACCEPTED]\nbut another thing\n"+refuse, "fix:c")

	l = begin(nil, "a", "b")
	play(t, l, dispute...)
	play(t, l, "reconsider:a="+refuse)
	expect(t, l, loop.Paused, 3)
	if err := l.Resume(loop.Resumption{}); err == nil {
		t.Error("resumed with no ruling")
	}
	resume(t, l, loop.Resumption{Ruling: "use tabs"})
	prompt := string(l.Prompt(l.Steps[len(l.Steps)-1], loop.Material{
		Reports: map[job.ID]string{"4": "my second refusal"},
	}))
	if !strings.Contains(prompt, "> use tabs") || !strings.Contains(prompt, "> my second refusal") {
		t.Errorf("compliance is asked for with %s", prompt)
	}
	play(t, l, "comply:c")
}

func gated(l *loop.Loop) { l.Gate.Command = "test" }

func TestAValidationCountsOnlyIfTheWorkHeldStill(t *testing.T) {
	l := begin(gated, "a")
	play(t, l, "implement:c", "freezing=1", "gating=changed", "freezing=2", "gating=wrote f", "freezing=2",
		"gating=wrote g")
	expect(t, l, loop.Paused, 1)
	resume(t, l, loop.Resumption{})
	play(t, l, "freezing=2")
	// No way back into the loop leads past the gate.
	l.Pause("git failed")
	resume(t, l, loop.Resumption{Reviewers: []session.Name{"b"}})
	// It writes the same file each time, so that is its own doing.
	play(t, l, "gating=wrote g", "review:b="+refuse, "fix:c", "freezing=3", "gating=wrote g", "review:b="+pass,
		"confirming=3")
	expect(t, l, loop.Passed, 2)
}

func TestAStoredRoundWhoseValidationWasTiedToNoTreeIsValidatedBeforeItPasses(t *testing.T) {
	l := begin(gated, "a")
	play(t, l, "implement:c", "freezing=1", "gating")
	l.Rounds[0].Validated = false
	play(t, l, "review:a="+pass, "confirming=1", "gating", "confirming=1")
	expect(t, l, loop.Passed, 1)
}

func TestNoWorkIsNeverReviewed(t *testing.T) {
	l := begin(func(l *loop.Loop) { l.Found = "dirty" }, "a")
	play(t, l, "implement:c", "freezing=0")
	expect(t, l, loop.Paused, 1)
	resume(t, l, loop.Resumption{})
	play(t, l, "freezing=0", "implement:c", "freezing=dirty")
	expect(t, l, loop.Paused, 1)
	resume(t, l, loop.Resumption{AsIs: &loop.Anchor{}})
	play(t, l, "freezing=dirty", "review:a="+pass, "confirming=dirty")
	expect(t, l, loop.Passed, 1)
}
