package view

import (
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// FlagKind is a reason for a second look at a task's work.
type FlagKind string

// The kinds of flag.
const (
	DeletedTests FlagKind = "deleted_tests"
	ChangedTests FlagKind = "changed_tests"
	Disputed     FlagKind = "disputed"
	Flaky        FlagKind = "flaky"
	SameMake     FlagKind = "same_make"
	Remarks      FlagKind = "remarks"
)

// Flag is a reason for a second look. Label is mam's own words, and Items are files or remarks, so an agent's.
type Flag struct {
	Kind  FlagKind `json:"kind"`
	Label string   `json:"label"`
	Items []string `json:"items,omitempty"`
	// weight is how much it deserves the look.
	weight int
}

// FlagsOf returns a task's flags, the gravest first.
func FlagsOf(t task.Task) (flags []Flag) {
	size := t.Size()
	add := func(holds bool, kind FlagKind, weight int, label string, items ...string) {
		if holds {
			flags = append(flags, Flag{kind, label, items, weight})
		}
	}
	add(len(size.DeletedTests) > 0, DeletedTests, 32, "deleted tests", size.DeletedTests...)
	add(len(size.ChangedTests) > 0, ChangedTests, 16, "changed tests", size.ChangedTests...)
	add(t.Disputed, Disputed, 8, "disputed verdict")
	add(t.Flaky, Flaky, 4, "flaky gate")
	add(t.SameMake, SameMake, 1, "same-make review")
	if len(t.Remarks) > 0 {
		add(true, Remarks, 2, text.Count(len(t.Remarks), "remark"), t.Remarks...)
	}
	return flags
}

// String words the flag with its items.
func (f Flag) String() string {
	switch {
	case len(f.Items) == 0:
		return f.Label
	case f.Kind == Remarks:
		return f.Label + ": " + strings.Join(f.Items, " / ")
	}
	return f.Label + ": " + strings.Join(f.Items, ", ")
}
