package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/ui/web/markup"
)

// longestReport is how many bytes of a report are shown.
const longestReport = 64 << 10

// attempt is the rounds of one loop.
type attempt struct {
	loop.Loop
	Heading string
	Turns   []turn
	// Open is set if these rounds are what there is to read: the task is in them, or has stopped at them.
	Open bool
}

// turn is a step, or a run of the gate.
type turn struct {
	passage
	Round int
	// Outcome is a word or two, in the colour of Tone.
	Agent, Outcome, Tone, Took string
	// Session is set while an agent is at it.
	Session session.Name
	// Rest is what to type for a report that is cut short.
	Rest string
}

// attempts returns a task's, the latest first.
func (s *Server) attempts(ctx context.Context, pen markup.Pen, t task.Task) ([]attempt, error) {
	loops, err := s.Registry.Attempts(ctx, s.Workspace, t.ID)
	var all []attempt
	for i, l := range slices.Backward(loops) {
		a := attempt{Loop: l, Heading: "Rounds"}
		if len(loops) > 1 {
			a.Heading = fmt.Sprint("Attempt ", i+1)
		}
		stopped := t.Status == task.Failed || t.Status == task.Paused
		a.Open = l.ID == t.Loop && (stopped || t.Status.InRounds())
		for n := 1; n <= l.Round(); n++ {
			turns, roundErr := s.turnsOf(ctx, pen, l, n)
			a.Turns, err = append(a.Turns, turns...), cmp.Or(err, roundErr)
		}
		if last := len(a.Turns) - 1; a.Open && stopped && last >= 0 {
			a.Turns[last].Open = true
		}
		all = append(all, a)
	}
	return all, err
}

// turnsOf returns a round's turns in their order: the creator's, the gate, the reviewer's, and what undid it.
func (s *Server) turnsOf(ctx context.Context, pen markup.Pen, l loop.Loop, n int) ([]turn, error) {
	var made, judged []turn
	for i, step := range l.Steps {
		if step.Round != n {
			continue
		}
		one, err := s.turnOf(ctx, pen, l, step)
		if err != nil {
			return nil, err
		}
		one.ID = fmt.Sprintf("%s-step-%d", l.ID, i)
		if step.Kind.Judges() || len(judged) > 0 {
			judged = append(judged, one)
		} else {
			made = append(made, one)
		}
	}
	round := l.Rounds[n-1]
	check := func(heading, outcome, tone, about, output string) turn {
		p := passage{ID: fmt.Sprintf("%s-%s-%d", l.ID, heading, n), Heading: heading, Gist: text.Line(about, 1000)}
		p.Body = printed(strings.TrimSpace(about + "\n\n" + output))
		one := turn{passage: p, Round: n, Outcome: outcome, Tone: tone}
		if heading == "gate" {
			one.Agent = round.Worker
		}
		return one
	}
	switch {
	case round.Flaky:
		made = append(made, check("gate", "flaky", "warn", l.Gate.Command, round.Printed))
	case round.Validated:
		made = append(made, check("gate", "passed", "good", l.Gate.Command, round.Printed))
	case n == l.Round() && l.Status == loop.Running && l.Phase == loop.Gating:
		made = append(made, check("gate", "running", "busy", l.Gate.Command, ""))
	}
	switch {
	case round.Failure != "" && (round.Validated || len(judged) > 0):
		judged = append(judged, check("merge", "sent back", "warn", round.Failure, round.Output))
	case round.Failure != "":
		judged = append(judged, check("gate", "failed", "bad", round.Failure, round.Output))
	}
	return append(made, judged...), nil
}

func (s *Server) turnOf(ctx context.Context, pen markup.Pen, l loop.Loop, step loop.Step) (turn, error) {
	one := turn{passage: passage{Heading: string(step.Kind)}, Round: step.Round, Agent: step.Agent}
	j, err := s.Registry.Job(ctx, step.Job)
	var report []byte
	if err == nil {
		report, err = s.Registry.Text(ctx, j.ID, registry.Result)
	}
	// A step has no job before its agent is ready, or once that has been pruned.
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return one, err
	}
	if afar, _, _ := s.Registry.Outcome(ctx, j.ID); afar.Agent != "" { // without it, the worker's name will do
		one.Agent = afar.Agent + " on " + step.Agent
	}
	source := cmp.Or(string(report), j.Detail)
	switch {
	case step.Failure != "":
		one.Outcome, one.Tone = "no result", "warn"
		source = step.Failure + "\n\n" + string(report)
	case step.Reading.Verdict == loop.Pass:
		one.Outcome, one.Tone = "passed", "good"
	case step.Reading.Verdict == loop.NotPass:
		one.Outcome, one.Tone = "findings", "bad"
	case len(step.Reading.Rebuts) > 0:
		one.Outcome, one.Tone = "disputes", "warn"
	case !step.Done && j.Open():
		one.Outcome, one.Tone = "under way", "busy"
		if j.HasMailbox() { // a worker's screens stay there
			one.Session = j.To
		}
	case !step.Done && l.Open():
		one.Outcome = "to come"
	case !step.Done:
		one.Outcome = "called off"
	}
	if !j.Open() {
		one.Took = view.Took(j)
	}
	if len(source) > longestReport {
		source, one.Rest = text.Beginning(source, longestReport), "job show "+string(j.ID)
	}
	if source != "" {
		one.Gist, one.Body = gist(source), pen.Markdown(source)
	}
	return one, nil
}

func printed(output string) template.HTML {
	return `<pre tabindex="0">` + markup.Plain(output) + `</pre>`
}

// gist is the beginning of some Markdown, as one line without most of its signs.
func gist(source string) string {
	return text.Line(strings.NewReplacer("```", "", "**", "", "`", "", "# ", "", "##", "").
		Replace(text.Beginning(source, 1000)), 200)
}
