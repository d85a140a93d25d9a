package task

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Rework is what a person has asked for on seeing a task's work.
type Rework struct {
	Words string    `json:"words"`
	At    time.Time `json:"at"`
}

// MaxRework bounds the words that one brief carries, in bytes. It fits in the room that a spec leaves.
const MaxRework = MaxSpec / 2

// CheckRework refuses words that no brief could carry, with those that are still to be acted on.
func CheckRework(words string, open []Rework) error {
	size := len(words)
	for _, r := range open {
		size += len(r.Words)
	}
	switch {
	case size > MaxRework:
		return fmt.Errorf("the words for this rework are over the limit of %d KiB: "+
			"put the material in a file, and name the file", MaxRework>>10)
	case strings.TrimSpace(words) == "":
		return errors.New("a rework needs your words: say what is to change")
	case !utf8.ValidString(words) || strings.ContainsRune(words, 0):
		return errors.New("the words for this rework are not UTF-8, or hold a NUL byte")
	}
	return nil
}

// Reworking reports whether a person has asked for changes that are not merged yet.
func (t Task) Reworking() bool { return t.Reworks > t.Reworked }

// Open returns those of all a task's reworks that are still to be acted on.
func (t Task) Open(all []Rework) []Rework { return all[min(t.Reworked, len(all)):] }

// Reworkable returns why a task cannot be sent back now, if it cannot.
func (t Task) Reworkable() error {
	switch {
	case t.Status.UnderWay():
		return fmt.Errorf("%s is %s: wait for it, or `mam task hold %[1]s` and then send it back", t.ID, t.Status)
	case t.Loop == "":
		return fmt.Errorf("%s has not been worked on yet: change what it asks for with `mam task edit %[1]s`", t.ID)
	case t.Takes != "" && t.Status == Merged:
		return fmt.Errorf("%s only merged your branch in: add a new task for what is still to do", t.ID)
	}
	return t.checkNotLanding()
}

// Rework sends a task back for a new attempt, which goes on from its work.
func (t *Task) Rework() error {
	if err := t.Reworkable(); err != nil {
		return err
	}
	why := cmp.Or(t.Afresh, "the user has sent it back")
	if t.Status == Failed || t.Status == Paused {
		why = t.Detail
	}
	if t.Status == Merged || t.Status == Reverted {
		t.Work, t.From = Work{}, Work{}
	}
	t.giveUpAttempt(why)
	t.Status, t.Detail, t.Protected, t.Capped, t.Dropped = Waiting, "", "", false, false
	t.Reworks, t.GoesOn = t.Reworks+1, true
	return nil
}

// dropRework leaves a task as merged as it was before a person sent it back.
func (t *Task) dropRework() {
	t.Status, t.Detail, t.Reworked = Merged, "its rework was cancelled", t.Reworks
	t.Afresh, t.GoesOn, t.Dropped, t.Files, t.Contested = "", false, true, nil, nil
}

// NextAttempt returns the beginning of a task's next attempt.
func (t Task) NextAttempt() Attempt {
	var next Attempt
	if t.GoesOn {
		next.From = t.Unmerged()
	}
	// What deserved a second look in the merged work still does.
	if t.Commit != "" {
		next.Flaky, next.Disputed, next.SameMake, next.Remarks = t.Flaky, t.Disputed, t.SameMake, t.Remarks
	}
	return next
}
