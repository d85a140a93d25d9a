package task

import (
	"fmt"
	"slices"
)

// Choice is what a landing of some tasks takes.
type Choice struct {
	// Taken has the hashes of the steps.
	Taken map[string]bool
	// Notes say what is taken without having been named, and what is left out.
	Notes []string
}

// Choose returns the steps that land some tasks, with all that they come after.
func (b *Board) Choose(steps Steps, ids []ID) (Choice, error) {
	c := choosing{Choice{Taken: map[string]bool{}}, b, steps, map[ID]Steps{}, map[ID]bool{}}
	for _, s := range steps {
		if !s.Landed {
			c.own[s.Task] = append(c.own[s.Task], s)
		}
	}
	for _, id := range ids {
		c.seen[id] = true
	}
	for _, id := range ids {
		t, err := b.Get(id)
		if err != nil {
			return Choice{}, err
		}
		if err := c.name(t); err != nil {
			return Choice{}, err
		}
	}
	return c.Choice, nil
}

type choosing struct {
	Choice
	board *Board
	steps Steps
	// own has each task's steps that are not landed.
	own  map[ID]Steps
	seen map[ID]bool
}

func (c *choosing) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *choosing) name(t Task) error {
	switch took := c.take(t); {
	case len(t.Commits) == 0 && t.Status != Merged:
		return fmt.Errorf("%s is %s, and only what has merged can be landed: see `mam task show %[1]s`", t.ID, t.Status)
	case len(t.Standing()) == 0 && took:
		c.note("%s was reverted after it had been landed, so its revert is landed.", t.ID)
		return nil
	case len(t.Commits) > 0 && len(t.Standing()) == 0:
		c.note("%s is reverted, and is left out.", t.ID)
		return nil
	case len(t.Commits) == 0:
		c.note("%s needed no change.", t.ID)
	case !took && t.Landed():
		c.note("%s is landed already.", t.ID)
	case !took:
		return fmt.Errorf("the commit of %s, %.12s, is not on this integration branch: if a run merged it into "+
			"another, name that with --into", t.ID, t.Commit)
	}
	c.follow(t)
	return nil
}

// take takes a task's steps, but for work that was reverted before the base had any of it.
func (c *choosing) take(t Task) bool {
	own := c.own[t.ID]
	for i, s := range slices.Backward(own) {
		if s.Reverts && !t.onBase() {
			own = own[i+1:]
			break
		}
	}
	for _, s := range own {
		c.Taken[s.Hash] = true
	}
	if len(own) > 0 && t.Commit != "" && t.Status != Merged {
		c.note("%s is landed as it last merged: its rework is %s.", t.ID, t.Status)
	}
	return len(own) > 0
}

// follow takes what a task comes after.
func (c *choosing) follow(t Task) {
	if own := c.own[t.ID]; t.Takes != "" && len(own) > 0 {
		c.takeBefore(own[0])
	}
	for _, id := range t.After {
		before, err := c.board.Get(id)
		if c.seen[id] {
			continue
		}
		c.seen[id] = true
		if err != nil { // it has been cleaned away
			before = Task{ID: id, Status: Merged}
		}
		if before.Status != Merged && len(before.Standing()) == 0 {
			c.note("%s comes after %s, which is %s, and is left out.", t.ID, id, before.Status)
			continue
		}
		if c.take(before) {
			c.note("%s is landed too, since %s comes after it.", id, t.ID)
		}
		c.follow(before)
	}
}

// takeBefore is for a task's merge of the base, which holds all that was on the branch before it.
func (c *choosing) takeBefore(merge Step) {
	var along []ID
	for _, s := range c.steps[:slices.IndexFunc(c.steps, func(s Step) bool { return s.Hash == merge.Hash })] {
		c.Taken[s.Hash] = true
		if s.Task == 0 || s.Landed {
			continue
		}
		for _, later := range c.own[s.Task] {
			c.Taken[later.Hash] = true
		}
		if own := c.own[s.Task]; !c.seen[s.Task] && !own[len(own)-1].Reverts {
			along = append(along, s.Task)
		}
		c.seen[s.Task] = true
	}
	if along != nil {
		c.note("%s merges the base with all that came before it, so that is landed too: %s.", merge.Task,
			Join(along, ", "))
	}
}
