package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// TaskDossier is all that is kept of a task and its latest attempt, but its log.
type TaskDossier struct {
	Task
	Goal       string `json:"goal"`
	Acceptance string `json:"acceptance"`
	// NeededBy are the tasks that come after this one.
	NeededBy []task.ID `json:"needed_by"`
	Rounds   []Round   `json:"rounds"`
	Steps    []Step    `json:"steps"`
	// Findings or GateOutput is the last thing that was held against work that has not passed since.
	Findings   string `json:"findings,omitempty"`
	GateOutput string `json:"gate_output,omitempty"`
	// Summary and Review are what the creator and the reviewer said of work that has passed.
	Summary string         `json:"summary,omitempty"`
	Review  string         `json:"review,omitempty"`
	Tokens  session.Tokens `json:"tokens,omitzero"`
	// Commits are all that it has put on a branch, and Asked is what a person has sent it back with, oldest first.
	Commits []task.Commit `json:"commits,omitempty"`
	Asked   []task.Rework `json:"rework_words,omitempty"`
	// Next says what a person can type.
	Next string `json:"next,omitempty"`
	// Loop holds the rounds, if there have been any.
	Loop loop.Loop `json:"-"`
}

// TaskDossiersOf reads the texts and rounds of some of a board's tasks.
func TaskDossiersOf(
	ctx context.Context, r *registry.Registry, board *task.Board, tasks []task.Task,
) ([]TaskDossier, error) {
	dependents := Dependents(board)
	dossiers := make([]TaskDossier, len(tasks))
	for i, t := range tasks {
		spec, specErr := r.TaskSpec(ctx, t.Workspace, t.ID)
		notes, notesErr := r.TaskNotes(ctx, t.Workspace, t.ID)
		l, loopErr := RoundsOf(ctx, r, t)
		findings, output, objectionErr := lastObjection(ctx, r, l)
		asked, askedErr := r.TaskReworks(ctx, t.Workspace, t.ID)
		if err := cmp.Or(specErr, notesErr, askedErr, loopErr, objectionErr); err != nil {
			return nil, err
		}
		rounds := SummaryOf(ctx, r, l)
		dossiers[i] = TaskDossier{
			Task: OfTask(board, t), Goal: spec.Goal, Acceptance: spec.Acceptance,
			NeededBy: append([]task.ID{}, dependents[t.ID]...), Rounds: rounds.Rounds, Steps: rounds.Steps,
			Findings: findings, GateOutput: output, Summary: notes.Summary, Review: notes.Review,
			Tokens: rounds.Tokens, Next: NextForTask(t, l), Loop: l,
			Commits: t.Commits, Asked: asked,
		}
	}
	return dossiers, nil
}

// Dependents returns the tasks that come directly after each.
func Dependents(board *task.Board) map[task.ID][]task.ID {
	dependents := map[task.ID][]task.ID{}
	for t := range board.All() {
		for _, id := range t.After {
			dependents[id] = append(dependents[id], t.ID)
		}
	}
	return dependents
}

// RoundsOf returns the loop of a task's latest attempt, which is zero if there is none.
func RoundsOf(ctx context.Context, r *registry.Registry, t task.Task) (loop.Loop, error) {
	if t.Loop == "" {
		return loop.Loop{}, nil
	}
	return r.Loop(ctx, t.Loop)
}

// lastObjection goes back through a loop until it meets a red gate or a verdict.
func lastObjection(ctx context.Context, r *registry.Registry, l loop.Loop) (findings, output string, err error) {
	for i, round := range slices.Backward(l.Rounds) {
		if round.Output != "" {
			return "", round.Output, nil
		}
		for _, s := range slices.Backward(l.Steps) {
			switch {
			case s.Round != i+1 || !s.Answered() || s.Reading.Verdict == "":
			case s.Reading.Verdict == loop.Pass:
				return "", "", nil
			default:
				findings, err = reportOf(ctx, r, s)
				return findings, "", err
			}
		}
	}
	return "", "", nil
}

// reportOf returns nothing for a step whose job has been pruned.
func reportOf(ctx context.Context, r *registry.Registry, s loop.Step) (string, error) {
	j, err := r.Job(ctx, s.Job)
	if errors.Is(err, registry.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	outcome, err := OutcomeOf(ctx, r, j)
	return cmp.Or(outcome.Result, j.Detail), err
}

// NextForTask says in one line what a person can do about a task, if anything. l is its [RoundsOf].
func NextForTask(t task.Task, l loop.Loop) string {
	var next string
	switch {
	case t.Status == task.Held:
		next = "Release it with: mam task release %s"
	case t.Status == task.Paused && l.Phase == loop.AwaitingRuling:
		next = `Read the reports, and rule with: mam task release %s --ruling "..."`
	case t.Status == task.Paused && t.Protected != t.Accepted:
		next = "Read `mam task diff %s`, and accept it with: mam task release %[1]s"
	case t.Status == task.Paused:
		next = "Once that is mended: mam task release %s"
	case t.Status.Lost() && t.Loop != "":
		next = "Say what to change with `mam task rework %s \"...\"`. Try again with: mam task retry %[1]s"
	case t.Status.Lost():
		next = "Try again with: mam task retry %s"
	case t.Status == task.Merged && t.Commit != "" && t.Takes == "":
		next = "Send it back with `mam task rework %s \"...\"`, or take it out with `mam task revert %[1]s`. " +
			"See the work with: mam task diff %[1]s"
	case t.Commit != "":
		next = "See the work with: mam task diff %s"
	default:
		return ""
	}
	return fmt.Sprintf(next, t.ID)
}

// Sections lists the dossier's long texts that are not empty, each with its heading.
func (d TaskDossier) Sections() [][2]string {
	sections := [][2]string{{"Goal", d.Goal}, {"Acceptance criteria", d.Acceptance}}
	for _, r := range d.Asked {
		sections = append(sections, [2]string{"Sent back on " + r.At.Local().Format(time.DateTime), r.Words})
	}
	return slices.DeleteFunc(append(sections, [][2]string{
		{"The last findings", d.Findings}, {"The gate's output", d.GateOutput},
		{"The creator's summary", d.Summary}, {"The review", d.Review},
	}...), func(section [2]string) bool { return section[1] == "" })
}
