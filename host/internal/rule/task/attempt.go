package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/stall"
)

// What spends no round has bounds of its own, for each attempt.
const (
	MaxReturns  = 5
	MaxSetbacks = 5
)

// Fail ends a task, and holds back what comes after it.
func (t *Task) Fail(reason string) {
	if t.Commit != "" {
		reason = "its rework failed, and its earlier work stays merged: " + reason
	}
	t.Status, t.Detail, t.Files = Failed, text.Line(reason, 1000), nil
}

// Pass queues reviewed work, which changes some files.
func (t *Task) Pass(work Work, files []string) {
	t.Status, t.Detail, t.Work, t.Files, t.Seat.Filled = Merging, "", work, files, false
}

// Guard pauses a task whose merge changes protected paths, until a person has accepted the very change that digest
// identifies.
func (t *Task) Guard(protected []string, digest string) {
	const ask = "it has passed, and changes the protected %s: read `mam task diff %s`, " +
		"and accept that with `mam task release %[2]s`"
	t.Status, t.Protected, t.Detail = Paused, digest, fmt.Sprintf(ask, text.Some(protected), t.ID)
}

// Vacate gives the seat back. kept is what the creator had written since its last work, if anything, and rescued says
// where that is if no commit could hold it.
func (t *Task) Vacate(kept Work, rescued string) {
	t.Seat, t.Work = Seat{}, cmp.Or(kept, t.Work)
	// Without a seat nothing would move it.
	if t.Status.InRounds() {
		t.SetAside("it was interrupted")
	}
	if rescued != "" {
		t.Detail = text.Line(strings.TrimPrefix(t.Detail+"; "+rescued, "; "), 2000)
	}
}

// Interrupted takes in a loop that has paused after a job that ended so.
func (t *Task) Interrupted(l loop.Loop, last job.Ending) {
	switch {
	case l.Phase == loop.AwaitingRuling:
		const ask = "its creator and reviewer still disagree: read `mam task show %s`, " +
			`and rule with ` + "`mam task release %[1]s --ruling \"...\"`"
		t.Status, t.Detail = Paused, fmt.Sprintf(ask, t.ID)
	case last.By == job.ByCancel:
		t.CalledOff(l.Reason)
	default:
		t.Fail(l.Reason)
	}
}

// CalledOff pauses a task whose job a person has cancelled, or whose agent they have stopped.
func (t *Task) CalledOff(reason string) {
	t.Status, t.Detail = Paused, fmt.Sprintf("%s. To go on: mam task release %s", reason, t.ID)
}

// SetAside gives up a task's turn. It goes on from its work when it is next started.
func (t *Task) SetAside(reason string) { t.Status, t.Detail = Waiting, text.Line(reason, 1000) }

// SetBack counts a trouble that was not the work's fault, and reports whether the task can go on.
func (t *Task) SetBack(reason string) bool {
	t.Setbacks++
	if t.Setbacks > MaxSetbacks {
		t.Fail(fmt.Sprintf("it was set back %d times, last because %s", t.Setbacks, reason))
	}
	return t.Status != Failed
}

// Return sends work that has passed back from the merge queue, and reports whether it may have another try.
func (t *Task) Return(reason string, conflicts []string) bool {
	t.Returns++
	if t.Returns > MaxReturns {
		t.Fail(fmt.Sprintf("it could not be merged in %d tries, last because %s", t.Returns, reason))
		return false
	}
	t.SetAside(reason)
	t.Returned, t.Files = true, nil
	t.Contested = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Contested, conflicts))))
	return true
}

// Merge ends a task. commit is empty if the branch needed no change.
func (t *Task) Merge(commit string) {
	t.Status, t.Commit, t.Detail, t.Reworked = Merged, cmp.Or(commit, t.Commit), "", t.Reworks
	t.Intent, t.Files, t.Contested = Intent{}, nil, nil
	switch {
	case t.Commit == "":
		t.Detail = "no change was needed"
	case commit == "":
		t.Detail = "its rework needed no change"
	}
}

// Follow shows where a task's rounds stand. open is the job of the present step, if that has one, and otherwise wait
// may say why it has none.
func (t *Task) Follow(l loop.Loop, open job.Job, wait string) {
	t.Status, t.Seat.Away = Working, open.WaitsForPerson()
	doing := "gate"
	for _, s := range l.Steps {
		if !s.Done {
			doing = string(s.Kind)
		}
	}
	if l.WaitsOnReviewer() || l.Phase == loop.Confirming {
		t.Status = Reviewing
	}
	if l.Phase == loop.Confirming || l.Phase == loop.Freezing && l.Gate.Command == "" {
		return
	}
	if open.Remote.Lease.Held() {
		doing += " on " + string(open.To)
	}
	t.Detail = fmt.Sprintf("%s, round %d of %d", doing, l.Round(), l.MaxRounds)
	if wait := cmp.Or(wait, waitOf(open)); wait != "" {
		t.Detail += ": " + wait
	}
}

// waitOf says what keeps an agent from its job, if anything does.
func waitOf(j job.Job) string {
	obstacle, _ := j.Remote.Obstacle()
	switch afar := j.Remote.Afar; {
	case !j.Open():
		return ""
	case obstacle != "":
		return obstacle
	case afar.Need.ID != 0:
		return fmt.Sprintf("its agent asks: %s (mam answer)", text.Line(afar.Need.Detail, 160))
	case afar.Wait != "":
		return afar.Wait
	case j.Asking():
		return fmt.Sprintf("its agent asks: %s (mam job reply %s)", text.Line(j.Dialogue.Question, 160), j.ID)
	case j.Paused():
		return LimitWait(j)
	case j.Watch.Episode == stall.Blocked:
		return fmt.Sprintf("its agent asks: %s (mam attach %s, or mam answer)", text.Line(j.Watch.Topic, 160), j.To)
	case j.Watch.Told && j.Watch.Obstacle() != "":
		return fmt.Sprintf("%s (mam attach %s)", j.Watch.Obstacle(), j.To)
	}
	return ""
}

// LimitWait words the usage limit at which a job is paused, if it is.
func LimitWait(j job.Job) string {
	if !j.Paused() {
		return ""
	}
	return j.Agent + " " + limitOf(j).Words()
}

// Message returns that of the task's commit.
func (t Task) Message(gate string) string {
	subject := t.Title
	if t.Commit != "" {
		subject = `Rework "` + t.Title + `"`
	}
	return fmt.Sprintf("%s\n\nMam-Task: %s\nMam-Creator: %s\nMam-Reviewer: %s\n%s",
		subject, t.ID, t.Creator, t.Reviewer, GateTrailer(gate))
}

// GateTrailer says in a commit's message which gate it has passed.
func GateTrailer(gate string) string { return "Mam-Gate: " + cmp.Or(text.Line(gate, 1000), "none") }
