// Package need owns what waits for a person: which states of a session, job, loop, task or run are needs, and which
// answers each takes. It does no I/O: the registry keeps the needs with each change, and package answer takes answers.
package need

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// ID counts up across all of a user's workspaces, and is never reused. It is written n1, n2.
type ID int

func (id ID) String() string { return "n" + strconv.Itoa(int(id)) }

// ParseID reads an id in either case.
func ParseID(s string) (ID, error) {
	digits, lettered := strings.CutPrefix(strings.ToLower(strings.TrimSpace(s)), "n")
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || n == 0 || !lettered {
		return 0, fmt.Errorf("%.40q is not a need's id, such as n1: `mam answer` lists them", s)
	}
	return ID(n), nil
}

// MarshalText writes the id as people see it.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is [ParseID].
func (id *ID) UnmarshalText(data []byte) (err error) {
	*id, err = ParseID(string(data))
	return err
}

// Kind is why a person is needed.
type Kind string

// The kinds of need.
const (
	Dialog   Kind = "dialog"
	Login    Kind = "login"
	Lost     Kind = "lost"
	Unseen   Kind = "unseen"
	Stalled  Kind = "stalled"
	Question Kind = "question"
	ForYou   Kind = "task"
	Paused   Kind = "paused"
	// The rest are a backlog's.
	Failed   Kind = "failed"
	Queue    Kind = "queue"
	Start    Kind = "start"
	Stranded Kind = "stranded"
)

// The choices of the needs that are no dialogs, besides [sdk.Allow] and [sdk.Deny].
const (
	Resume  = "resume"
	Release = "release"
	Retry   = "retry"
	Cancel  = "cancel"
)

// Subject is what a need is about. That of a run is empty.
type Subject struct {
	Session session.Name `json:"session,omitempty"`
	Job     job.ID       `json:"job_id,omitempty"`
	Loop    loop.ID      `json:"loop_id,omitempty"`
	Task    task.ID      `json:"task_id,omitempty"`
}

// Name is what a person calls the subject.
func (s Subject) Name() string {
	switch {
	case s.Session != "":
		return string(s.Session)
	case s.Task != 0:
		return s.Task.String()
	case s.Loop != "":
		return string(s.Loop)
	}
	return "the run"
}

// Need is something that waits for a person.
type Need struct {
	ID        ID     `json:"need_id,omitempty"`
	Kind      Kind   `json:"kind"`
	Workspace string `json:"workspace"`
	Subject
	// Detail is exact, so it may hold what a terminal would obey.
	Detail  string   `json:"detail"`
	Choices []string `json:"choices"`
	// TakesText is set if a person's own words are an answer.
	TakesText bool      `json:"takes_text"`
	Raised    time.Time `json:"raised_at"`
}

// Answerable reports whether `mam answer` takes any answer to it.
func (n Need) Answerable() bool { return len(n.Choices) > 0 || n.TakesText }

// MaxAnswer is the limit on a person's own words, in bytes.
const MaxAnswer = job.MaxDetail

// blank stands for a person's words in a suggested command.
const blank = "..."

// Choose returns the choice that a person has typed, as the need spells it, or else their words if it takes those.
func (n Need) Choose(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if slices.Contains(n.Choices, typed) {
		return typed, nil
	}
	alike := slices.DeleteFunc(slices.Clone(n.Choices), func(choice string) bool {
		return !strings.EqualFold(strings.TrimSpace(choice), typed)
	})
	// At a permission, one word such as "alow" or "yes" is a choice gone wrong, and no message.
	slip := slices.Contains(n.Choices, sdk.Allow) && !strings.ContainsFunc(typed, unicode.IsSpace)
	// Nor is the answer to another kind of pause a ruling.
	others := []string{sdk.Allow, sdk.Deny, Resume, Release, Retry, Cancel}
	slip = slip || n.Kind == Paused && slices.Contains(others, strings.ToLower(typed))
	switch {
	case len(alike) == 1:
		return alike[0], nil
	case len(typed) > MaxAnswer:
		return "", fmt.Errorf("the answer is over the limit of %d KiB", MaxAnswer>>10)
	case !utf8.ValidString(typed) || strings.ContainsRune(typed, 0):
		return "", errors.New("the answer is not UTF-8 text")
	case !n.TakesText || slip || typed == "" || typed == blank:
		return "", fmt.Errorf("%s takes %s, and not %.40q", n.ID, n.takes(), typed)
	}
	return typed, nil
}

func (n Need) takes() string {
	answers := make([]string, len(n.Choices))
	for i, choice := range n.Choices {
		answers[i] = text.Quote(choice)
	}
	if n.TakesText {
		answers = append(answers, "your own words")
	}
	return strings.Join(answers, " or ")
}

// Commands lists a whole command for each answer. Were the choices joined by a bar, a shell would run the first.
func (n Need) Commands() []string {
	var commands []string
	for _, choice := range n.Choices {
		word := text.Quote(choice)
		if strings.HasPrefix(choice, "-") {
			word = "-- " + word
		}
		commands = append(commands, fmt.Sprintf("mam answer %s %s", n.ID, word))
	}
	if n.TakesText {
		commands = append(commands, fmt.Sprintf("mam answer %s %q", n.ID, blank))
	}
	return commands
}

// Answered words an answer for a log.
func (n Need) Answered(answer string) string {
	return fmt.Sprintf("answered %s (%s): %s", n.ID, text.Line(n.Detail, 400), text.Line(answer, 1000))
}
