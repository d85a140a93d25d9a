package view

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// LeftOut counts what a summary has had no room for. Flagged is how many of the Tasks have a flag.
type LeftOut struct {
	Needs   int    `json:"needs"`
	Tasks   Counts `json:"tasks"`
	Flagged int    `json:"flagged"`
}

// String is empty if nothing is left out.
func (l LeftOut) String() string {
	var words []string
	if l.Needs > 0 {
		words = append(words, text.Count(l.Needs, "need"))
	}
	if len(l.Tasks) > 0 {
		words = append(words, l.Tasks.String())
	}
	if l.Flagged > 0 {
		return fmt.Sprintf("%s (%d flagged)", strings.Join(words, ", "), l.Flagged)
	}
	return strings.Join(words, ", ")
}

// Entries counts the needs and the tasks that are listed.
func (s Summary) Entries() int {
	return len(s.Needs) + len(s.Failed) + len(s.Merged) + len(s.Dropped) + len(s.Open)
}

// Fit writes as many entries as fit, which is at most limit, and in any case what frames them.
func (s Summary) Fit(limit int, write func(Summary) string, fits func(page string) bool) string {
	// The whole has no line for what is left out, so it may fit where one entry less would not.
	if s.Entries() <= limit {
		if page := write(s); fits(page) {
			return page
		}
	}
	ranks := s.ranks()
	n := sort.Search(min(limit, len(ranks)), func(n int) bool { return !fits(write(s.most(ranks, n+1))) })
	return write(s.most(ranks, n))
}

// Most keeps the n needs and tasks that matter most, in their order, and counts the rest.
func (s Summary) Most(n int) Summary { return s.most(s.ranks(), n) }

// entry is a task, or else the need at an index.
type entry struct {
	task task.ID
	need int
}

func (s Summary) most(ranks []entry, n int) Summary {
	kept, needs := map[task.ID]bool{}, 0
	for _, e := range ranks[:min(n, len(ranks))] {
		kept[e.task] = true
		if e.task == 0 {
			needs++
		}
	}
	left := LeftOut{Needs: len(s.Needs) - needs, Tasks: Counts{}}
	s.Needs = s.Needs[:needs]
	for _, list := range []*[]SummaryTask{&s.Failed, &s.Merged, &s.Dropped, &s.Open} {
		shown := []SummaryTask{}
		for _, t := range *list {
			if kept[t.TaskID] {
				shown = append(shown, t)
				continue
			}
			left.Tasks[t.Status]++
			left.Flagged += min(1, s.weight(t))
		}
		*list = shown
	}
	if n < len(ranks) {
		s.LeftOut = left
	}
	return s
}

// ranks orders all entries by their claim to a place. The lists take turns, so that a hundred failures leave room for
// a flagged merge: each joins in at its own time, and goes on at its own pace.
func (s Summary) ranks() []entry {
	const later, last = 30, 1 << 30
	var entries []entry
	turns := map[entry]int{}
	for i := range s.Needs {
		entries, turns[entry{need: i}] = append(entries, entry{need: i}), i
	}
	join := func(tasks []SummaryTask, first, pace int, delay func(SummaryTask) int) {
		for i, t := range slices.SortedStableFunc(slices.Values(tasks), s.compare) {
			e := entry{task: t.TaskID}
			entries, turns[e] = append(entries, e), first+i*pace+delay(t)
		}
	}
	join(s.Failed, 2, 5, func(SummaryTask) int { return 0 })
	join(s.Merged, 3, 4, func(t SummaryTask) int { return later * (1 - min(1, s.weight(t))) })
	join(slices.Concat(s.Dropped, s.Open), 9, 8, func(t SummaryTask) int { return last * (1 - astir(t)) })
	// One merge is worth showing, flagged or not.
	if len(s.Merged) > 0 {
		turns[entry{task: slices.MinFunc(s.Merged, s.compare).TaskID}] = 3
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(turns[a], turns[b]) })
	return entries
}

// compare puts first the task of a list that matters more.
func (s Summary) compare(a, b SummaryTask) int {
	return cmp.Or(cmp.Compare(astir(b), astir(a)), cmp.Compare(len(b.HoldsBack), len(a.HoldsBack)),
		cmp.Compare(s.weight(b), s.weight(a)), cmp.Compare(b.Reworks, a.Reworks),
		cmp.Compare(b.Size.Added+b.Size.Removed, a.Size.Added+a.Size.Removed))
}

// astir is one for a task that is under way, sent back or reverted, and else zero.
func astir(t SummaryTask) int {
	if t.Status.UnderWay() || t.Reworking || t.Status == task.Reverted {
		return 1
	}
	return 0
}

// weight is how much a task's merged work deserves a second look. Landing it while other work waits was that look.
func (s Summary) weight(t SummaryTask) (weight int) {
	if t.Landed && s.Unlanded {
		return 0
	}
	for _, f := range t.Flags {
		if !s.shares(f) {
			weight += f.weight
		}
	}
	return weight
}
