package task

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/host/internal/rule/loop"
)

// Spec is what a task asks for. It is stored apart from the task's state, since it can be long.
type Spec struct {
	// Goal says more than the title does, and may be empty.
	Goal string `json:"goal,omitempty"`
	// Acceptance is how to tell that the task is done.
	Acceptance string `json:"acceptance,omitempty"`
}

// Priority orders the tasks that are ready. The lowest goes first.
type Priority int

// DefaultPriority leaves room for more urgent tasks, down to zero, as beads does.
const DefaultPriority Priority = 2

// The limits of what a task asks for, in bytes. Its brief needs room for more than the spec.
const (
	MaxTitle = 500
	MaxSpec  = loop.MaxTask / 2
)

// CheckTitle refuses what could not be the subject of a commit.
func CheckTitle(title string) error {
	switch {
	case strings.TrimSpace(title) == "":
		return errors.New("a task needs a title")
	case len(title) > MaxTitle:
		return fmt.Errorf("the title is over the limit of %d bytes: put the rest in the task's text", MaxTitle)
	case !utf8.ValidString(title) || strings.ContainsFunc(title, unicode.IsControl):
		return fmt.Errorf("the title %.80q is not one line of UTF-8: put the rest in the task's text", title)
	}
	return nil
}

// Check refuses what no brief could carry.
func (s Spec) Check() error {
	if len(s.Goal)+len(s.Acceptance) > MaxSpec {
		return fmt.Errorf("the task's text is over the limit of %d KiB: "+
			"put the material in a file, and name the file in the task", MaxSpec>>10)
	}
	if all := s.Goal + s.Acceptance; !utf8.ValidString(all) || strings.ContainsRune(all, 0) {
		return errors.New("the task's text is not UTF-8, or holds a NUL byte: save it as UTF-8")
	}
	return nil
}
