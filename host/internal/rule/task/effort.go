package task

import (
	"slices"
	"time"

	"mam.local/mam/host/internal/rule/loop"
)

// Effort is what some attempts have taken. It is kept with the task, since their loops and jobs can be removed.
type Effort struct {
	Attempts int `json:"attempts,omitempty"`
	Rounds   int `json:"rounds,omitempty"`
	// Took is the time with a seat, less that in which an agent waited for a person.
	Took      time.Duration `json:"took,omitempty"`
	Tokens    int64         `json:"tokens,omitempty"`
	Creators  []string      `json:"creators,omitempty"`
	Reviewers []string      `json:"reviewers,omitempty"`
	// Gates are the workers that have run the gate.
	Gates []string `json:"gates,omitempty"`
}

// Tally is how far the present attempt has come.
type Tally struct {
	Rounds int           `json:"rounds,omitempty"`
	Took   time.Duration `json:"took,omitempty"`
	// Judges are the agents that have given a verdict.
	Judges []string `json:"judges,omitempty"`
	// Gates are the workers that have run the gate.
	Gates []string `json:"gates,omitempty"`
}

// Reckon brings the tally of a task that has a seat up to date with its loop and the clock.
func (t *Task) Reckon(l loop.Loop, now time.Time) {
	t.Tally.Rounds, t.Tally.Took = l.Round(), t.took(now)
	t.Seat.Reckoned = now
	if t.Seat.Away {
		t.Seat.Reckoned = time.Time{}
	}
	for _, round := range l.Rounds {
		t.Tally.Gates = union(t.Tally.Gates, round.Worker)
	}
	for _, s := range l.Steps {
		t.Disputed = t.Disputed || s.Disputed
		if s.Reading.Verdict != "" {
			t.Tally.Judges = union(t.Tally.Judges, s.Agent)
		}
	}
}

func (t Task) took(now time.Time) time.Duration {
	if t.Seat.Reckoned.IsZero() {
		return t.Tally.Took
	}
	return t.Tally.Took + max(0, now.Sub(t.Seat.Reckoned))
}

// Effort returns what all of a task's attempts have taken: the first, each retry and each rework.
func (t Task) Effort(now time.Time) Effort {
	e := t.Earlier
	if t.Loop == "" {
		return e
	}
	return Effort{
		Attempts: e.Attempts + 1, Rounds: e.Rounds + t.Tally.Rounds, Took: e.Took + t.took(now),
		Tokens:   e.Tokens + t.Tokens.Used,
		Creators: union(e.Creators, t.Authors...), Reviewers: union(e.Reviewers, t.Tally.Judges...),
		Gates: union(e.Gates, t.Tally.Gates...),
	}
}

// union returns a list with those of some names that it lacks, and leaves the given one alone.
func union(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" && !slices.Contains(list, name) {
			list = append(slices.Clip(list), name)
		}
	}
	return list
}
