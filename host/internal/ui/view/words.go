package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Span shows a duration no more finely than a person reads it.
func Span(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

// Took is how long a job has run, or nothing if it was never delivered.
func Took(j job.Job) string {
	if j.Delivered.IsZero() {
		return ""
	}
	return Span(cmp.Or(j.Ended, time.Now()).Sub(j.Delivered))
}

// Ending is a job's status, with its label if it has one.
func Ending(j job.Job) string { return j.Status.With(j.Label) }

// Standing is a job's status, with what an open one is waiting for.
func Standing(j job.Job) string {
	switch {
	case !j.Open():
		return Ending(j)
	case j.Asking():
		return "running (asking)"
	case j.Paused():
		return string(j.Status) + " (usage limit)"
	case j.Held():
		return string(j.Status) + " (waiting)"
	case j.Finish.Checking:
		return "running (validating)"
	case j.Stage() == job.Finishing:
		return "running (children)"
	}
	return string(j.Status)
}

// NextForLoop says what a person can do about a loop.
func NextForLoop(l loop.Loop) string {
	switch {
	case l.Task != "":
		return "These are the rounds of a task. See how it stands with: mam task show " + l.Task
	case l.Status == loop.Passed:
		return fmt.Sprintf("See the work with: mam loop diff %s\nMake a branch of it with: "+
			"mam loop land %[1]s --branch NAME", l.ID)
	case l.Status == loop.NotPassed:
		return fmt.Sprintf("Give it more rounds with: mam loop resume %s --max-loop %d", l.ID, l.MaxRounds+2)
	case l.Status == loop.Paused && l.Phase == loop.AwaitingRuling:
		return fmt.Sprintf("Read the reports, and rule with: mam loop resume %s --ruling \"...\"", l.ID)
	case l.Status == loop.Paused && l.Idle:
		return fmt.Sprintf("Read its report. Ask it again with: mam loop resume %s\nOr end the loop with: "+
			"mam loop cancel %[1]s", l.ID)
	case l.Status == loop.Paused && l.WaitsOnReviewer():
		return fmt.Sprintf("Once that is mended, or with another --reviewer: mam loop resume %s", l.ID)
	case l.Status == loop.Paused:
		return fmt.Sprintf("Once that is mended: mam loop resume %s", l.ID)
	case l.Status == loop.Running:
		return fmt.Sprintf("Follow it with: mam loop wait %s", l.ID)
	}
	return "The creator's work is still in " + l.Checkout
}
