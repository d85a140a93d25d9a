// Package script reads what mam sends an agent, for programs that stand in for a
// model: the pointer line, the report commands in the brief, and the directives
// in the task.
package script

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var pointer = regexp.MustCompile(
	`(?m)^Job [0-9a-f]{8} from mam\b.*?(\S+/brief\.md)(?: \(paths begin in the folder ("[^"]*"))?`)

// BriefPath returns the brief that a pointer or a reminder names, with its folder if that is given apart.
func BriefPath(message string) (string, bool) {
	match := pointer.FindStringSubmatch(message)
	if match == nil {
		return "", false
	}
	var folder string
	if match[2] != "" && json.Unmarshal([]byte(match[2]), &folder) != nil {
		return "", false
	}
	return path.Join(folder, match[1]), true
}

// Brief is what a brief teaches.
type Brief struct {
	// Report is the shell command that an event's name follows, as the brief spells it.
	Report string
	// Mam and Mailbox are the paths in that command.
	Mam, Mailbox string
	// Result is the file to write the result in.
	Result string
	Task   string
}

// ParseBrief learns the report commands from the lines above the task.
func ParseBrief(text string) (Brief, error) {
	head, task, found := strings.Cut(text, "\n## Task\n\n")
	brief := Brief{Task: task}
	for line := range strings.Lines(head) {
		words, err := shellquote.Split(line)
		if err != nil || !strings.HasPrefix(line, "    ") || len(words) < 4 || words[1] != "report" {
			continue
		}
		if report, ok := strings.CutSuffix(strings.TrimSpace(line), " started"); ok && len(words) == 4 {
			brief.Report, brief.Mam, brief.Mailbox = report, words[0], words[2]
		}
		if i := slices.Index(words, "--file"); words[3] == "completed" && i > 0 && i+1 < len(words) {
			brief.Result = words[i+1]
		}
	}
	if !found || brief.Report == "" || brief.Result == "" {
		return Brief{}, errors.New("the brief lacks a task, or the commands that report started and completed")
	}
	return brief, nil
}

// Receipt shows that the task arrived intact.
func (b Brief) Receipt() string {
	first, _, _ := strings.Cut(b.Task, "\n")
	return fmt.Sprintf("Task: %.200s\nBytes: %d\nSHA-256: %x\n",
		strings.TrimSpace(first), len(b.Task), sha256.Sum256([]byte(b.Task)))
}

// Verb is a directive's first word.
type Verb string

// The verbs. The example agent's documentation says what each does.
const (
	Shell    Verb = "@sh"
	Say      Verb = "@say"
	Sleep    Verb = "@sleep"
	Until    Verb = "@until"
	Progress Verb = "@progress"
	Question Verb = "@question"
	Ask      Verb = "@ask"
	Fail     Verb = "@fail"
	Exit     Verb = "@exit"
	Quit     Verb = "@quit"
	Ignore   Verb = "@ignore"
	Limit    Verb = "@limit"
	APIError Verb = "@api-error"
	Login    Verb = "@login"
	Full     Verb = "@full"
)

var verbs = []Verb{
	Shell, Say, Sleep, Until, Progress, Question, Ask, Fail, Exit, Quit, Ignore, Limit, APIError, Login, Full,
}

// Directive is a line of the task that begins with a verb.
type Directive struct {
	Verb Verb
	Text string
}

// Directives returns the task's directives, in order.
func (b Brief) Directives() []Directive {
	var directives []Directive
	for line := range strings.Lines(strings.TrimPrefix(b.Task, "\ufeff")) {
		verb, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if slices.Contains(verbs, Verb(verb)) {
			directives = append(directives, Directive{Verb: Verb(verb), Text: strings.TrimSpace(text)})
		}
	}
	return directives
}
