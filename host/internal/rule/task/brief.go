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

// Brief returns what the creator and the reviewer of a new attempt are told of a task. reworks are all of its.
func (t Task) Brief(spec Spec, before []Predecessor, reworks []Rework) []byte {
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
	t.tellPast(&b)
	if open := t.Open(reworks); len(open) > 0 {
		b.WriteString("\n### What the user asks for now\n\nThe user has seen the work, and has sent it back. " +
			"The task is done only once this is, and this holds where it differs from the text above.\n")
		for _, r := range open {
			fmt.Fprintf(&b, "\n%s", loop.Quote(r.Words))
		}
	}
	return []byte(b.String())
}

// tellPast says what has become of the task's earlier work.
func (t Task) tellPast(b *strings.Builder) {
	if standing := t.Standing(); len(standing) > 0 {
		fmt.Fprintf(b, "\n### What is merged\n\nThis task has been done once, and that work is in the checkout "+
			"already: `git show %s`. Only what the user asks for now is left to do, and to review.\n", hashes(standing))
	}
	if out := t.TakenOut(); len(out) > 0 {
		fmt.Fprintf(b, "\n### What was reverted\n\nThis task has been done once, and the user took that work out "+
			"again. `git show %s` has it, should any be of use.\n", hashes(out))
	}
	work := t.Unmerged()
	if t.Afresh == "" || len(t.Commits) > 0 && work.Commit == "" {
		return
	}
	fmt.Fprintf(b, "\n### An earlier attempt\n\nIt was given up:\n\n%s", loop.Quote(t.Afresh))
	switch {
	case work.Commit == "":
	case t.GoesOn:
		b.WriteString("\nIts work is in the creator's checkout, to go on from. It is reviewed with the rest.\n")
	default:
		fmt.Fprintf(b, "\nIts work is not in the checkout. `git show %s` has it, should any be of use.\n", work.Commit)
	}
}

func hashes(commits []Commit) string {
	words := make([]string, len(commits))
	for i, c := range commits {
		words[i] = c.Hash
	}
	return strings.Join(words, " ")
}
