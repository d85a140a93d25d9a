package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// maxTitle is in characters, of which each may take four bytes.
const maxTitle = task.MaxTitle / 4

// finish does what every format needs: it makes titles fit, and refuses what no backlog could take.
func (r Reader) finish(batch *task.Batch, name string) error {
	index := make(map[task.Key]int, len(batch.Drafts))
	edges := 0
	for i := range batch.Drafts {
		d := &batch.Drafts[i]
		if first, twice := index[d.Key]; twice {
			return d.Place.Errorf("%q has the same title or id as the task at %s: give each its own",
				text.Line(d.Title, maxTitle), batch.Drafts[first].Place)
		}
		index[d.Key] = i
		if err := tidy(d); err != nil {
			return d.Place.Errorf("%w", err)
		}
		edges += len(d.After)
		if edges > maxEdges {
			return tooTangled(d.Place)
		}
	}
	wanted := func(d task.Draft) bool { return d.Standing == task.Wanted }
	leftOut := func(d task.Draft) bool { return d.Standing == task.LeftOut }
	if len(r.Labels) > 0 && !slices.ContainsFunc(batch.Drafts, wanted) && slices.ContainsFunc(batch.Drafts, leftOut) {
		batch.Notes = append(batch.Notes,
			fmt.Sprintf("No open task in %s has the label %s.", name, strings.Join(r.Labels, " and ")))
	}
	return checkCycles(batch.Drafts, index)
}

func tooTangled(at task.Place) error {
	return at.Errorf("one import takes at most %d dependencies: import the tasks in parts", maxEdges)
}

// tidy loses no word: a title that is cut begins the goal in full.
func tidy(d *task.Draft) error {
	whole := d.Title
	d.Title = text.Line(whole, maxTitle)
	if d.Standing != task.Wanted {
		d.Spec, d.After = task.Spec{}, nil
		return nil
	}
	if d.Title != text.Line(whole, maxTitle+1) {
		d.Spec.Goal = paragraphs(whole, d.Spec.Goal)
	}
	slices.Sort(d.After)
	d.After, d.Agent, d.Hold = slices.Compact(d.After), strings.ToLower(d.Agent), text.Line(d.Hold, 300)
	if d.Priority < 0 {
		return fmt.Errorf("the priority is %d, and 0 is the most urgent", d.Priority)
	}
	return cmp.Or(task.CheckTitle(d.Title), d.Spec.Check())
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, isBlank), "\n\n")
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func checkCycles(drafts []task.Draft, index map[task.Key]int) error {
	var path []int
	entered, left := make([]bool, len(drafts)), make([]bool, len(drafts))
	var visit func(i int) error
	visit = func(i int) error {
		if left[i] {
			return nil
		}
		if entered[i] {
			return cycleError(drafts, path[slices.Index(path, i):])
		}
		entered[i], path = true, append(path, i)
		for _, key := range drafts[i].After {
			if err := visit(index[key]); err != nil {
				return err
			}
		}
		left[i], path = true, path[:len(path)-1]
		return nil
	}
	for i := range drafts {
		if err := visit(i); err != nil {
			return err
		}
	}
	return nil
}

func cycleError(drafts []task.Draft, cycle []int) error {
	const shown = 10
	var names []string
	for _, i := range cycle[:min(len(cycle), shown)] {
		names = append(names, fmt.Sprintf("%q (%s)", drafts[i].Title, drafts[i].Place))
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-shown))
	}
	first := drafts[cycle[0]]
	return first.Place.Errorf("a cycle of tasks would wait for ever, so take one dependency out: %s after %q",
		strings.Join(names, " after "), first.Title)
}
