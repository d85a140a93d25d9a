package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Revertible returns why a task's work cannot be taken out now, if it cannot.
func (t Task) Revertible() error {
	switch {
	case t.Commit == "" && t.Status == Merged:
		return fmt.Errorf("%s needed no change, so there is nothing to take out", t.ID)
	case t.Commit == "":
		return fmt.Errorf("%s is %s, and has no merged work to take out", t.ID, t.Status)
	case t.Takes != "":
		return fmt.Errorf("%s only merged your branch in: revert what you do not want on that branch", t.ID)
	case t.Status != Merged && t.Status != Failed:
		return fmt.Errorf("%s is being reworked: `mam task cancel %[1]s` calls that off, and then it can be reverted",
			t.ID)
	}
	return nil
}

// ToRevert returns those of some tasks that are not reverted yet, the last to have merged first.
func (b *Board) ToRevert(ids []ID) ([]Task, error) {
	var tasks []Task
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		t, err := b.Get(id)
		if t.Status == Reverted {
			continue
		}
		if err := cmp.Or(err, t.Revertible()); err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(x, y Task) int { return y.Standing()[0].At.Compare(x.Standing()[0].At) })
	return tasks, nil
}

func (t *Task) revert(commit string) {
	t.Dropped = t.Dropped || t.Status == Failed
	t.Status, t.Commit, t.Detail = Reverted, "", fmt.Sprintf("taken out by %.12s", commit)
	t.Intent, t.Reworked = Intent{}, t.Reworks
}

const revertsCommit = "This reverts commit "

// RevertMessage returns that of the commit that takes the task out.
func (t Task) RevertMessage(gate string) string {
	var reverted strings.Builder
	for _, c := range slices.Backward(t.Standing()) {
		reverted.WriteString(revertsCommit + c.Hash + ".\n")
	}
	return fmt.Sprintf("Revert \"%s\"\n\n%s\nMam-Task: %s\n%s", t.Title, &reverted, t.ID, GateTrailer(gate))
}
