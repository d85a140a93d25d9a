package loop

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Kind is what a step asks for.
type Kind string

// The kinds of step.
const (
	Plan      Kind = "plan"
	Challenge Kind = "challenge"
	Revise    Kind = "revise"
	Replan    Kind = "replan"
	Implement Kind = "implement"
	// Repair follows a failed validation, Fix a review, and Comply a ruling.
	Repair Kind = "repair"
	Fix    Kind = "fix"
	Comply Kind = "comply"
	// Resolve follows a conflict between work that has passed and what was merged before it.
	Resolve Kind = "resolve"
	Review  Kind = "review"
	// Reconsider is the review by a reviewer whose finding the creator has rebutted.
	Reconsider Kind = "reconsider"
	// AskVerdict follows a review that had no verdict.
	AskVerdict Kind = "verdict"
	Arbitrate  Kind = "arbitrate"
)

// Judges reports whether a step of this kind gives a verdict.
func (k Kind) Judges() bool { return k == Review || k == Reconsider || k == AskVerdict }

// Step is one job of a loop.
type Step struct {
	Kind  Kind         `json:"kind"`
	To    session.Name `json:"to"`
	Round int          `json:"round"`
	// Job is empty until the step is registered.
	Job job.ID `json:"job,omitempty"`
	// Retry is set on the second try.
	Retry bool `json:"retry,omitempty"`
	// Resumed is set when an earlier job for the step was called off, with its work kept.
	Resumed bool `json:"resumed,omitempty"`
	// Agent is the one behind a task's step, whose team are only roles.
	Agent string `json:"agent,omitempty"`
	Relief
	// Tree is what a reviewer is shown, in Copy. Disputed is set when the creator has rebutted this reviewer.
	Tree     string `json:"tree,omitempty"`
	Copy     Copy   `json:"copy,omitzero"`
	Disputed bool   `json:"disputed,omitempty"`
	// From, if set, is the tree at which its diff begins in place of the base: a merge, as the creator was given it.
	From string `json:"from,omitempty"`

	Done bool `json:"done,omitempty"`
	// Failure says why a finished step has no result.
	Failure string  `json:"failure,omitempty"`
	Reading Reading `json:"reading,omitzero"`
}

// Role returns who takes a task's step.
func (s Step) Role() session.Role {
	if s.Kind.Judges() {
		return session.Reviewer
	}
	return session.Creator
}

// Reports is where reports are filed, below [Loop.Filed].
const Reports = ".agents/reports"

// Report returns the path of the step's report, below [Loop.Filed].
func (s Step) Report() string { return path.Join(Reports, string(s.To), "report-"+string(s.Job)+".md") }

// Filed returns the folder below which the reports are.
func (l Loop) Filed() string { return cmp.Or(l.Home, l.Workspace) }

// TitleOf returns the title of a step's job.
func (l Loop) TitleOf(s Step) string {
	return text.Line(fmt.Sprintf("%s %d: %s", s.Kind, s.Round, l.Title), 80)
}

// WaitsOnReviewer reports whether another reviewer could get the loop going.
func (l Loop) WaitsOnReviewer() bool {
	return l.Phase == Stepping && slices.ContainsFunc(l.Steps, func(s Step) bool { return !s.Done && s.Kind.Judges() })
}

// Answered reports whether the step has a result.
func (s Step) Answered() bool { return s.Done && s.Failure == "" }

// Outcome is how a step's job came out.
type Outcome struct {
	// Failure is set when there is no result, or a verdict is void. Withdrawn is set when a person cancelled the job.
	Failure   string
	Withdrawn bool
	Report    string
}

// last returns the latest answered step that fits.
func (l Loop) last(fits func(Step) bool) (Step, bool) {
	for _, s := range slices.Backward(l.Steps) {
		if s.Answered() && fits(s) {
			return s, true
		}
	}
	return Step{}, false
}

func (l Loop) lastOf(kinds ...Kind) (Step, bool) {
	return l.last(func(s Step) bool { return slices.Contains(kinds, s.Kind) })
}

// LastWork returns the creator's latest step that was about the files.
func (l Loop) LastWork() (Step, bool) { return l.lastOf(Implement, Repair, Fix, Comply, Resolve) }

// VerdictOf returns the step that holds a reviewer's verdict on a round's tree. A
// pass holds for as long as the tree is the same. A refusal is asked about again in each round.
func (l Loop) VerdictOf(reviewer session.Name, round int) (Step, bool) {
	s, ok := l.last(func(s Step) bool {
		about := s.Round >= l.Since && s.Round <= round && s.Tree == l.Rounds[round-1].Tree
		return about && s.To == reviewer && s.Reading.Verdict != ""
	})
	return s, ok && (s.Round == round || s.Reading.Verdict == Pass)
}

// objections returns the steps in which the present reviewers did not pass a round.
func (l Loop) objections(round int) []Step {
	var steps []Step
	for _, reviewer := range l.Team.Reviewers {
		if s, ok := l.VerdictOf(reviewer, round); ok && s.Reading.Verdict == NotPass {
			steps = append(steps, s)
		}
	}
	return steps
}
