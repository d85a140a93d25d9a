package sim

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/sdk"
)

// Script is what an agent does in one turn. It runs beside the test, so it must not call Fatal.
type Script func(Turn)

// Turn is an agent's work on one line that it was given.
type Turn struct {
	*Agent
	Line string
	ctx  context.Context
}

// Obeys is the script that takes a prompt's first line as orders, separated by semicolons:
//
//	started, progress TEXT, question TEXT, error TEXT   report that
//	completed TEXT                                      report that, with TEXT as the result too
//	ask TEXT                                            wait at a dialog until it is closed
//	work DURATION                                       work for so long, and stop there if interrupted
//
// It does nothing about a line that hands over no job, such as a nudge.
func Obeys(t Turn) {
	if !t.IsPointer() {
		return
	}
	orders, _, _ := strings.Cut(t.Prompt(), "\n")
	for order := range strings.SplitSeq(orders, ";") {
		verb, rest, _ := strings.Cut(strings.TrimSpace(order), " ")
		d, _ := time.ParseDuration(rest)
		switch {
		case verb == "work" && !t.Work(d):
			return
		case verb == "work":
		case verb == "ask":
			t.Ask(rest)
		case !slices.Contains(job.Reportable, job.Kind(verb)):
			t.w.T.Errorf("%q is no order", order)
		default:
			_ = t.Report(job.Kind(verb), rest) // the job's log shows a refusal
		}
	}
}

// IsPointer reports whether the line hands over a job.
func (t Turn) IsPointer() bool { return strings.Contains(t.Line, "and do what it says") }

// Job returns the job that the line names.
func (t Turn) Job() job.Job {
	id, _, _ := strings.Cut(strings.TrimPrefix(t.Line, "Job "), " ")
	j, err := t.w.Registry.Job(t.ctx, job.ID(id))
	if err != nil {
		t.w.T.Errorf("%s was given %q: %v", t.Name, t.Line, err)
	}
	return j
}

// Prompt returns the task at the end of the job's brief.
func (t Turn) Prompt() string {
	brief, err := os.ReadFile(filepath.Join(t.Job().Mailbox(), job.BriefFile))
	if err != nil {
		t.w.T.Error(err)
	}
	_, prompt, _ := strings.Cut(string(brief), "\n## Task\n\n")
	return prompt
}

// Report reports on the job.
func (t Turn) Report(kind job.Kind, text string) error { return Report(t.Job(), kind, text) }

// Ask opens a dialog for a permission, and waits until that is closed.
func (t Turn) Ask(command string) {
	t.Set(func(s *State) {
		s.State, s.Detail = sdk.StateBlocked, command
		s.Dialog = sdk.Dialog{ID: strconv.Itoa(len(s.Answers)), Text: command, Choices: []string{sdk.Allow, sdk.Deny}}
	})
	for open := true; open && t.Work(100*time.Millisecond); {
		t.Set(func(s *State) { open = s.State == sdk.StateBlocked })
	}
}

// Work lets time pass, and reports whether the turn goes on, as it does unless it is interrupted.
func (t Turn) Work(d time.Duration) bool { return pause(t.ctx, d) }

// Report does what `mam report` does. The first line of the text is the detail, and all of it an ending's result.
func Report(j job.Job, kind job.Kind, text string) error {
	box, err := mailbox.OpenPath(j.Mailbox())
	if err != nil {
		return err
	}
	defer box.Close()
	report := mailbox.Report{Kind: kind}
	report.Detail, _, _ = strings.Cut(text, "\n")
	if kind.Ends() {
		report.Result = []byte(text)
	}
	_, err = box.Report(report)
	return err
}
