package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/clean"
)

// cleanTally is what `mam clean` prints.
type cleanTally struct {
	DryRun bool        `json:"dry_run"`
	Kinds  []kindTally `json:"kinds"`
	// Removed is what would be, in a dry run.
	Removed []*clean.Item `json:"removed"`
	Kept    []*clean.Item `json:"kept"`
}

type kindTally struct {
	Kind    clean.Kind `json:"kind"`
	Removed amount     `json:"removed"`
	Kept    amount     `json:"kept"`
}

type amount struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

func amountOf(items []*clean.Item, kinds ...clean.Kind) (a amount) {
	for _, item := range items {
		if slices.Contains(kinds, item.Kind) {
			a.Count, a.Bytes = a.Count+1, a.Bytes+item.Bytes
		}
	}
	return a
}

func (a amount) String() string {
	switch {
	case a.Count == 0:
		return ""
	case a.Bytes == 0:
		return fmt.Sprint(a.Count)
	}
	return fmt.Sprintf("%d (%s)", a.Count, text.Bytes(a.Bytes))
}

func tallyOf(plan *clean.Plan, dryRun bool) cleanTally {
	t := cleanTally{DryRun: dryRun, Removed: []*clean.Item{}, Kept: []*clean.Item{}}
	for _, item := range plan.Items {
		if item.Goes() {
			t.Removed = append(t.Removed, item)
		} else {
			t.Kept = append(t.Kept, item)
		}
	}
	for _, kind := range clean.Kinds() {
		t.Kinds = append(t.Kinds, kindTally{kind, amountOf(t.Removed, kind), amountOf(t.Kept, kind)})
	}
	return t
}

// total sums up what goes.
func (t cleanTally) total(none string) string {
	all := amountOf(t.Removed, clean.Kinds()...)
	if all.Count == 0 {
		return none
	}
	return fmt.Sprintf("%s (%s)", text.Count(all.Count, "item"), text.Bytes(all.Bytes))
}

func (t cleanTally) write(w io.Writer, goes string) {
	rows := [][]string{{"KIND", goes, "STAYS"}}
	for _, k := range t.Kinds {
		if k.Removed.Count+k.Kept.Count > 0 {
			rows = append(rows, []string{plural(k.Kind), k.Removed.String(), k.Kept.String()})
		}
	}
	if len(rows) == 1 {
		return
	}
	table(w, rows)
	if names := namesOf(t.Removed, clean.Task); names != "" {
		fmt.Fprintf(w, "\nTasks that go: %s\n", names)
	}
	if len(t.Kept) > 0 {
		fmt.Fprintln(w, "\nWhat stays:")
	}
	var reasons []string
	byReason := map[string][]*clean.Item{}
	for _, item := range t.Kept {
		if byReason[item.Why] == nil {
			reasons = append(reasons, item.Why)
		}
		byReason[item.Why] = append(byReason[item.Why], item)
	}
	for _, why := range reasons {
		fmt.Fprintf(w, "  %s\n    %s\n", describeKept(byReason[why]), strings.ReplaceAll(why, "\n", "\n    "))
	}
}

// describeKept names items of one kind, and counts those of several.
func describeKept(items []*clean.Item) string {
	var counts []string
	for _, kind := range clean.Kinds() {
		switch n := amountOf(items, kind).Count; {
		case n == len(items):
			return namesOf(items, kind)
		case n == 1:
			counts = append(counts, "1 "+string(kind))
		case n > 1:
			counts = append(counts, fmt.Sprint(n, " ", plural(kind)))
		}
	}
	return strings.Join(counts, ", ")
}

// namesOf lists as many of a kind as fit a line, and at least one.
func namesOf(items []*clean.Item, kind clean.Kind) string {
	items = slices.DeleteFunc(slices.Clone(items), func(item *clean.Item) bool { return item.Kind != kind })
	names := view.All(items, func(item *clean.Item) string { return item.Name })
	for shown := 1; shown < len(names); shown++ {
		if len(strings.Join(names[:shown+1], ", ")) > 80 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
		}
	}
	return strings.Join(names, ", ")
}

func plural(kind clean.Kind) string {
	if kind == clean.Mailbox {
		return "mailboxes"
	}
	return string(kind) + "s"
}
