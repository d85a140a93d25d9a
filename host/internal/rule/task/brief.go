package task

import (
	"cmp"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/loop"
)

// Predecessor is a merged task that another comes after.
type Predecessor struct {
	Task
	Summary string
}

// maxPredecessors is how many a brief describes. With their summaries they fit in the room that a spec leaves.
const maxPredecessors = 50

// Brief returns what the creator and the reviewer of a new attempt are told of a task.
func (t Task) Brief(spec Spec, before []Predecessor) []byte {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n", t.Title)
	if goal := strings.TrimSpace(spec.Goal); goal != "" {
		fmt.Fprintf(&b, "\n%s\n", goal)
	}
	if acceptance := strings.TrimSpace(spec.Acceptance); acceptance != "" {
		fmt.Fprintf(&b, "\n### Acceptance criteria\n\n%s\n", acceptance)
	}
	if len(before) > 0 {
		b.WriteString("\n### What this builds on\n\nThese tasks are merged, and in the checkout already.\n")
	}
	for _, p := range before[:min(len(before), maxPredecessors)] {
		fmt.Fprintf(&b, "\nTask %s, %s (%s).", p.ID, p.Title, cmp.Or(p.Commit, "no change"))
		if p.Summary != "" {
			fmt.Fprintf(&b, " Its creator said:\n\n%s", loop.Quote(p.Summary))
		} else {
			b.WriteString("\n")
		}
	}
	if t.Afresh != "" {
		fmt.Fprintf(&b, "\n### An earlier attempt\n\nIt was given up:\n\n%s", loop.Quote(t.Afresh))
	}
	if t.Afresh != "" && t.Work.Commit != "" {
		fmt.Fprintf(&b, "\nIts work is not in the checkout. `git show %s` has it, should any be of use.\n",
			t.Work.Commit)
	}
	return []byte(b.String())
}
