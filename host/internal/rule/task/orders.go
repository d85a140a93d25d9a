package task

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/sdk"
)

// Orders are what a person asks of a run. Zero fields are left to mam.
type Orders struct {
	// Agents and Reviewers are in order of preference.
	Agents    []string `json:"agents,omitempty"`
	Reviewers []string `json:"reviewers,omitempty"`
	Parallel  int      `json:"parallel,omitempty"`
	Gate      string   `json:"gate,omitempty"`
	// GateIsSetting is set if that came from the settings, and not from a flag.
	GateIsSetting bool            `json:"gate_is_setting,omitempty"`
	NoGate        bool            `json:"no_gate,omitempty"`
	Into          string          `json:"into,omitempty"`
	Permissions   sdk.Permissions `json:"permissions,omitempty"`
	MaxRounds     int             `json:"max_rounds,omitempty"`
	Until         time.Time       `json:"until,omitzero"`
	// TaskTokens and RunTokens are caps, unless they are zero.
	TaskTokens int64 `json:"task_tokens,omitempty"`
	RunTokens  int64 `json:"run_tokens,omitempty"`
}

// Check refuses orders that lack what mam will not choose for anyone.
func (o Orders) Check() error {
	var lacking []error
	if o.Permissions == "" {
		lacking = append(lacking, errors.New("a run needs a permission level: --permissions auto lets the agents edit "+
			"files and run commands without asking. Or set permissions in your config.yaml"))
	}
	if o.Gate == "" && !o.NoGate {
		lacking = append(lacking, errors.New(`a run needs a gate: name your tests with --validate "COMMAND", `+
			"or merge on reviews alone with --no-gate"))
	}
	return errors.Join(lacking...)
}

// Drop takes an agent out, and reports whether another is left. That also reviews, if no reviewer is.
func (o *Orders) Drop(agent string) bool {
	without := func(agents []string) []string {
		return slices.DeleteFunc(slices.Clone(agents), func(a string) bool { return a == agent })
	}
	agents, reviewers := without(o.Agents), without(o.Reviewers)
	if len(agents) == 0 {
		return false
	}
	if len(reviewers) == 0 {
		reviewers = agents
	}
	o.Agents, o.Reviewers = agents, reviewers
	return true
}

// Differs names the first flag with which a second command asks for something else than a run does, if there is one.
func (o Orders) Differs(second Orders) string {
	for _, flag := range []struct {
		name    string
		differs bool
	}{
		{"--agent", second.Agents != nil && !slices.Equal(o.Agents, second.Agents)},
		{"--reviewer", second.Reviewers != nil && !slices.Equal(o.Reviewers, second.Reviewers)},
		{"--parallel", changes(o.Parallel, second.Parallel)},
		{"--validate", changes(o.Gate, second.Gate)},
		{"--no-gate", changes(o.NoGate, second.NoGate)},
		{"--into", changes(o.Into, second.Into)},
		{"--permissions", changes(o.Permissions, second.Permissions)},
		{"--max-loop", changes(o.MaxRounds, second.MaxRounds)},
		{"--task-tokens", changes(o.TaskTokens, second.TaskTokens)},
		{"--run-tokens", changes(o.RunTokens, second.RunTokens)},
		{"--until", !second.Until.IsZero() && !o.Until.Equal(second.Until)},
	} {
		if flag.differs {
			return flag.name
		}
	}
	return ""
}

// Again returns the command that starts a run like this one, if there has been one, but with no end set.
func (o Orders) Again() string {
	words := []string{"mam task run"}
	flag := func(name, value string, given bool) {
		if given {
			words = append(words, name, text.Quote(value))
		}
	}
	flag("--agent", strings.Join(o.Agents, ","), len(o.Agents) > 0)
	flag("--reviewer", strings.Join(o.Reviewers, ","), len(o.Reviewers) > 0)
	flag("--parallel", fmt.Sprint(o.Parallel), o.Parallel > 1)
	flag("--validate", o.Gate, o.Gate != "" && !o.GateIsSetting)
	flag("--into", o.Into, o.Into != "" && o.Into != DefaultBranch)
	flag("--permissions", string(o.Permissions), o.Permissions != "")
	flag("--max-loop", fmt.Sprint(o.MaxRounds), o.MaxRounds != 0 && o.MaxRounds != loop.DefaultRounds)
	flag("--task-tokens", fmt.Sprint(o.TaskTokens), o.TaskTokens > 0)
	flag("--run-tokens", fmt.Sprint(o.RunTokens), o.RunTokens > 0)
	if o.NoGate {
		words = append(words, "--no-gate")
	}
	return strings.Join(words, " ")
}

func changes[T comparable](now, asked T) bool {
	var none T
	return asked != none && asked != now
}

// ParseUntil reads the next moment at which the clock shows a time such as 07:00, or a date and time.
func ParseUntil(s string, now time.Time) (time.Time, error) {
	word := strings.ToUpper(strings.TrimSpace(s))
	for _, layout := range []string{"15:04", "15:04:05", "3:04PM", "3PM"} {
		at, err := time.Parse(layout, strings.ReplaceAll(word, " ", ""))
		if err != nil {
			continue
		}
		next := time.Date(now.Year(), now.Month(), now.Day(), at.Hour(), at.Minute(), at.Second(), 0, now.Location())
		if !next.After(now) {
			next = next.AddDate(0, 0, 1)
		}
		return next, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, word, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("give a time such as 07:00, or a date and time such as 2030-01-31T07:00")
}
