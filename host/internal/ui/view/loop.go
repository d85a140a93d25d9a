package view

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Loop is a review loop.
type Loop struct {
	LoopID    loop.ID        `json:"loop_id"`
	TaskID    task.ID        `json:"task_id,omitempty"`
	Status    loop.Status    `json:"status"`
	Phase     loop.Phase     `json:"phase,omitempty"`
	Detail    string         `json:"detail"`
	Title     string         `json:"title"`
	Workspace string         `json:"workspace"`
	Checkout  string         `json:"checkout"`
	Creator   session.Name   `json:"creator"`
	Planner   session.Name   `json:"planner,omitempty"`
	Reviewers []session.Name `json:"reviewers"`
	Round     int            `json:"round"`
	MaxLoop   int            `json:"max_loop"`
	// TimeoutSec is each step's budget.
	TimeoutSec float64 `json:"timeout_sec"`
	Base       string  `json:"base"`
	// Head and Tree are those of the last frozen round.
	Head string `json:"head"`
	Tree string `json:"tree"`
	// Ignored names what the creator wrote that git ignores, and that is therefore no part of the work.
	Ignored []string `json:"ignored,omitempty"`
	// Tokens is the sum over its jobs. It is filled in for one loop, and not in a listing.
	Tokens    session.Tokens `json:"tokens,omitzero"`
	Rounds    []Round        `json:"rounds"`
	Steps     []Step         `json:"steps"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
}

// Round is one version of a loop's work.
type Round struct {
	Head    string `json:"head"`
	Tree    string `json:"tree"`
	Failure string `json:"failure,omitempty"`
	// Validation is the end of what a failed validation printed.
	Validation string `json:"validation,omitempty"`
	// GatedOn is set if the validation ran on a worker.
	GatedOn string `json:"gated_on,omitempty"`
}

// Step is one job of a loop.
type Step struct {
	Kind    loop.Kind    `json:"kind"`
	Session session.Name `json:"session"`
	Agent   string       `json:"agent,omitempty"`
	Round   int          `json:"round"`
	JobID   job.ID       `json:"job_id"`
	Done    bool         `json:"done"`
	Verdict loop.Verdict `json:"verdict,omitempty"`
	Failure string       `json:"failure,omitempty"`
	Report  string       `json:"report,omitempty"`
}

// OfLoop returns a loop's view.
func OfLoop(l loop.Loop) Loop {
	frozen, _ := l.Frozen()
	v := Loop{
		LoopID: l.ID, Status: l.Status, Detail: l.Reason, Title: l.Title, Workspace: l.Workspace, Checkout: l.Checkout,
		Creator: l.Team.Creator, Planner: l.Team.Planner, Reviewers: l.Team.Reviewers, Round: l.Round(),
		MaxLoop:    l.MaxRounds,
		TimeoutSec: l.Terms.Budget.Seconds(), Base: l.Base, Head: frozen.Head, Tree: frozen.Tree, CreatedAt: l.Created,
		UpdatedAt: l.Changed,
		Ignored:   l.Ignored,
		TaskID:    TaskOf(l),
		Rounds: All(l.Rounds, func(r loop.Round) Round {
			return Round{r.Head, r.Tree, r.Failure, r.Output, r.Worker}
		}),
		Steps: All(l.Steps, func(s loop.Step) Step {
			step := Step{
				Kind: s.Kind, Session: s.To, Round: s.Round, JobID: s.Job, Done: s.Done, Verdict: s.Reading.Verdict,
				Agent: s.Agent, Failure: s.Failure,
			}
			if s.Answered() {
				step.Report = filepath.Join(l.Filed(), s.Report())
			}
			return step
		}),
	}
	if l.Open() {
		v.Phase = l.Phase
	}
	return v
}

// SummaryOf is [OfLoop] with the tokens and the sessions of the jobs that are still registered.
func SummaryOf(ctx context.Context, r *registry.Registry, l loop.Loop) Loop {
	summary := OfLoop(l)
	for i, s := range l.Steps {
		if j, err := r.Job(ctx, s.Job); err == nil {
			summary.Steps[i].Session = j.To
			summary.Tokens = summary.Tokens.Plus(j.Tokens)
		}
	}
	return summary
}

// Verdicts returns what some loops' reviews said, by job.
func Verdicts(loops []loop.Loop) map[job.ID]loop.Verdict {
	verdicts := map[job.ID]loop.Verdict{}
	for _, l := range loops {
		for _, s := range l.Steps {
			verdicts[s.Job] = s.Reading.Verdict
		}
	}
	return verdicts
}

// TaskOf returns the task whose rounds a loop holds, or zero.
func TaskOf(l loop.Loop) task.ID {
	id, _ := task.ParseID(l.Task) // a loop of its own has none
	return id
}

// RefuseTaskLoop fails for a loop that holds a task's rounds, which only its run may drive. instead is the command to
// use, with ID for the task's.
func RefuseTaskLoop(l loop.Loop, instead string) error {
	if l.Task == "" {
		return nil
	}
	return fmt.Errorf("%s holds the rounds of task %s, which the backlog drives: use `%s`",
		l.ID, l.Task, strings.Replace(instead, "ID", l.Task, 1))
}
