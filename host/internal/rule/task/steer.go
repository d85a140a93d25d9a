package task

import (
	"cmp"
	"fmt"
)

// What a person does to a task. Each may be repeated.

// Hold keeps a task from going on until it is released. Its work so far is kept.
func (t *Task) Hold() error {
	if t.Status == Merged || t.Status.Lost() {
		return fmt.Errorf("%s is %s, so there is nothing to hold", t.ID, t.Status)
	}
	if err := t.checkNotLanding(); err != nil {
		return err
	}
	t.Status, t.Detail, t.Protected, t.Capped = Held, "", "", false
	return nil
}

// Release lets a held task start, and accepts what a paused one has changed in protected paths.
func (t *Task) Release() error {
	switch {
	case t.Status == Paused && t.Protected != "":
		t.Status, t.Detail, t.Accepted, t.Protected = Merging, "", t.Protected, ""
		return nil
	case t.Status == Paused && t.Capped:
		t.Tokens.Allowed, t.Capped = t.Tokens.Used, false
	case t.Status == Paused:
	case t.Status.Lost():
		return fmt.Errorf("%s is %s, and not held: `mam task retry %[1]s` starts it again", t.ID, t.Status)
	case t.Status != Held:
		return nil
	}
	t.Status, t.Detail = Waiting, ""
	return nil
}

// Cancel ends a task, or the rework of a merged one. Its work so far is kept.
func (t *Task) Cancel(reason string) error {
	if t.Status == Merged && t.Dropped {
		return nil
	}
	if t.Status == Merged || t.Status == Reverted {
		return fmt.Errorf("%s is %s already, so it cannot be cancelled", t.ID, t.Status)
	}
	if err := t.checkNotLanding(); err != nil {
		return err
	}
	switch {
	case t.Commit != "":
		t.dropRework()
	case t.Status == Cancelled:
	case t.Status == Failed:
		t.Status, t.Detail = Cancelled, reason+", after it had failed: "+t.Detail
	default:
		t.Status, t.Detail = Cancelled, reason
	}
	return nil
}

// Retry has a task that is lost or paused begin again from the branch's tip, with all its rounds.
func (t *Task) Retry() error {
	switch {
	case t.Status.Pending():
		return nil
	case !t.Status.Lost() && t.Status != Paused:
		return fmt.Errorf("%s is %s, and only a failed, cancelled, reverted or paused task is retried", t.ID, t.Status)
	}
	if err := t.checkNotLanding(); err != nil {
		return err
	}
	if t.Status == Reverted {
		t.Work, t.From = Work{}, Work{}
	}
	t.giveUpAttempt(cmp.Or(t.Detail, "it was "+string(t.Status)))
	t.Status, t.Detail, t.GoesOn, t.Dropped = Waiting, "", false, false
	return nil
}

// Editable returns why what a task asks for cannot be changed now, if it cannot.
func (t Task) Editable() error {
	switch {
	case t.Status.UnderWay():
		return fmt.Errorf("%s is %s: `mam task hold %[1]s` stops it and keeps its work, and then it can be edited",
			t.ID, t.Status)
	case t.Status == Merged || t.Status == Reverted:
		return fmt.Errorf("%s is %s: say what is still to do with `mam task rework %[1]s`", t.ID, t.Status)
	}
	return nil
}

// Reworded follows a change of what a task asks for. No earlier verdict is about that.
func (t *Task) Reworded() {
	t.giveUpAttempt("the task was edited")
	if t.Status == Paused {
		t.Status, t.Detail = Waiting, ""
	}
}

func (t *Task) giveUpAttempt(why string) {
	if t.Loop != "" {
		t.Afresh, t.Returned, t.Contested = why, false, nil
	}
}

func (t Task) checkNotLanding() error {
	if t.Intent.Commit == "" {
		return nil
	}
	return fmt.Errorf("%s has passed the gate, and the branch is being moved to it: `mam task wait` sees that through",
		t.ID)
}
