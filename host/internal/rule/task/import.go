package task

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// Import puts a batch on the board, and returns the changes in the order of their ids. known is what was imported
// before, and last is the highest id that was ever given out.
func (b *Board) Import(batch Batch, known map[Key]Imported, last ID) ([]Change, error) {
	im := importing{board: b, batch: batch, known: known, drafts: map[Key]*Draft{}, ids: map[Key]ID{}}
	before := last
	for i := range batch.Drafts {
		d := &batch.Drafts[i]
		im.drafts[d.Key] = d
		if was, there := known[d.Key]; there {
			im.ids[d.Key] = was.Task
		} else if d.Standing == Wanted {
			last++
			im.ids[d.Key] = last
		}
	}
	im.changes = make([]Change, 0, len(im.ids))
	b.tasks = slices.Grow(b.tasks, int(last-before))
	for i := range batch.Drafts {
		d := &batch.Drafts[i]
		switch was, there := known[d.Key]; {
		case there && (d.Standing == Wanted || d.Standing == Finished):
			im.revisit(was, d)
		case d.Standing == Wanted:
			im.add(d)
		}
	}
	for key, was := range known {
		d := im.drafts[key]
		if batch.Source != "" && was.Source == batch.Source && (d == nil || d.Standing == Unlisted) {
			im.revisit(was, nil)
		}
	}
	im.unblock()
	slices.SortFunc(im.changes, func(x, y Change) int { return cmp.Compare(x.ID, y.ID) })
	if err := b.CheckCycles(); err != nil {
		return nil, fmt.Errorf("with what the backlog has already, %w. "+
			"`mam task edit ID --not-after ID` takes a dependency out", err)
	}
	return im.changes, nil
}

type importing struct {
	board   *Board
	batch   Batch
	known   map[Key]Imported
	drafts  map[Key]*Draft
	ids     map[Key]ID
	changes []Change
}

// unstarted reports whether no agent has the task, and no work of it would be taken up again.
func (t Task) unstarted() bool {
	return (t.Status.Pending() || t.Status == Held) && !t.Seat.Taken() && t.Reworks == 0 && len(t.Commits) == 0 &&
		(t.Loop == "" || t.Afresh != "")
}

// order returns the tasks that a draft comes after, and why it is to be held.
func (im *importing) order(d *Draft) (after []ID, hold string) {
	var lacking []string
	for _, key := range d.After {
		before := im.drafts[key]
		id, isTask := im.ids[key]
		_, onBoard := im.board.index(id)
		_, old := im.known[key]
		switch {
		case !isTask && before.Standing == LeftOut:
			lacking = append(lacking, fmt.Sprintf("%.80q", before.Title))
		case !isTask, old && !onBoard && im.board.statusOf(id) == Merged:
		case before.Standing != Finished, im.board.statusOf(id) == Merged:
			after = append(after, id)
		}
	}
	slices.Sort(after)
	if lacking != nil {
		hold = "it comes after what is still open, and was not imported: " + text.Some(lacking)
	}
	return after, cmp.Or(d.Hold, hold)
}

func holdDetail(hold string, unvetted bool) string {
	if !unvetted {
		return hold
	}
	return strings.TrimSuffix("anyone could have written it, so read it before you release it; "+hold, "; ")
}

func (im *importing) add(d *Draft) {
	after, hold := im.order(d)
	now := Imported{
		Task: im.ids[d.Key], Source: im.batch.Source, Text: d.digests(), After: after, Priority: d.Priority,
		Agent: d.Agent, Detail: holdDetail(hold, d.Unvetted), Holds: hold != "", Unvetted: d.Unvetted,
	}
	t := Task{ID: now.Task, Key: d.Key, Title: d.Title, After: after, Priority: d.Priority, Agent: d.Agent}
	t.setHold(cmp.Or(im.batch.Proposal, now.Detail))
	im.board.Put(t)
	im.changes = append(im.changes, Change{ID: t.ID, Effect: Added, Draft: d, Save: true, Imported: &now})
}

// setHold holds a task for a reason, or with none has it due.
func (t *Task) setHold(reason string) {
	t.Status, t.Detail = Held, reason
	if reason == "" {
		t.Status = Waiting
	}
}

// revision is a task that was imported before, while it is brought up to date.
type revision struct {
	Change
	task     Task
	was, now Imported
	notes    []string
}

func (r *revision) did(note string) { r.notes, r.Save = append(r.notes, note), true }

// mayHold reports whether the task's hold, or its lack of one, is the import's to change.
func (r *revision) mayHold() bool {
	return r.task.Status != Held || r.was.Detail != "" && r.task.Detail == r.was.Detail
}

// revisit is given no draft if the source has lost it.
func (im *importing) revisit(was Imported, d *Draft) {
	r := revision{Change: Change{ID: was.Task, Draft: d}, was: was, now: was, task: Task{Status: Merged}}
	if i, there := im.board.index(was.Task); there {
		r.task = im.board.tasks[i]
	}
	if r.task.Status.Pending() {
		r.now.Detail, r.now.Overruled, r.now.Unvetted = "", was.Holds, false
	}
	ended := r.task.Status == Merged || r.task.Status.Lost()
	switch {
	case ended && (d == nil || d.Standing == Finished):
		return
	case !r.task.unstarted():
		r.keep()
	case d == nil:
		r.lose(im.batch.Source)
	case d.Standing == Finished:
		r.drop()
	default:
		r.now.Source = cmp.Or(im.batch.Source, was.Source)
		r.update(im.order(d))
	}
	if r.Save {
		im.board.Put(r.task)
	}
	if !reflect.DeepEqual(r.now, was) {
		r.Imported = new(r.now)
	}
	r.Note = strings.Join(r.notes, ", ")
	im.changes = append(im.changes, r.Change)
}

func (r *revision) keep() {
	r.Effect = Kept
	switch {
	case r.Draft == nil:
		r.Effect, r.notes = Gone, []string{"it has started, and goes on"}
	case r.Draft.Standing == Finished:
		r.notes = []string{"its source says that it is done, but it has started"}
	case r.Draft.digests() != r.was.Text:
		r.notes = []string{"its new text is not taken, since it has started or ended"}
	}
}

// lose holds the task, since an item that was reworded would otherwise be done twice.
func (r *revision) lose(source string) {
	r.Effect, r.now.Gone = Gone, true
	if !r.was.Gone && r.mayHold() {
		r.now.Detail = fmt.Sprintf("it has gone from %s: `mam task cancel %s`, or `mam task release %[2]s`",
			source, r.ID)
		r.task.setHold(r.now.Detail)
		r.did("held")
	}
}

func (r *revision) drop() {
	r.Effect, r.now.Finished = Unchanged, true
	if !r.was.Finished {
		r.task.Status, r.task.Detail = Cancelled, fmt.Sprintf("%s says that it is done", r.Draft.Place)
		r.Effect, r.Save = Dropped, true
	}
}

func (r *revision) update(after []ID, hold string) {
	d, t, was := r.Draft, &r.task, r.was
	r.now.Text, r.now.After, r.now.Priority, r.now.Agent = d.digests(), after, d.Priority, d.Agent
	r.now.Gone, r.now.Finished = false, false
	if r.now.Text.Title != was.Text.Title {
		t.Title = d.Title
	}
	if r.now.Text.Goal != was.Text.Goal {
		r.Goal = &d.Spec.Goal
	}
	if r.now.Text.Acceptance != was.Text.Acceptance {
		r.Acceptance = &d.Spec.Acceptance
	}
	if r.now.Text != was.Text {
		r.did("new text")
	}
	added, removed := without(after, was.After), without(was.After, after)
	if merged := sortedIDs(without(t.After, removed), added); !slices.Equal(merged, t.After) {
		t.After = merged
		r.did("new dependencies")
	}
	if d.Priority != was.Priority {
		t.Priority = d.Priority
		r.did("new priority")
	}
	if d.Agent != was.Agent {
		t.Agent = d.Agent
		r.did("new agent")
	}
	r.updateHold(hold)
	r.Effect = Unchanged
	if r.Save {
		r.Effect = Updated
	}
}

func (r *revision) updateHold(hold string) {
	r.now.Holds = hold != ""
	r.now.Overruled = r.now.Overruled && r.now.Holds
	r.now.Unvetted = r.Draft.Unvetted && (r.now.Unvetted || r.now.Text != r.was.Text)
	if r.now.Overruled {
		hold = ""
	}
	detail := holdDetail(hold, r.now.Unvetted)
	if !r.mayHold() || detail == r.now.Detail {
		return
	}
	r.now.Detail = detail
	r.task.setHold(detail)
	if detail == "" {
		r.did("released")
	} else {
		r.did("held")
	}
}

// unblock lets go of what comes after a task that was cancelled for being done, whoever said that it does.
func (im *importing) unblock() {
	var done []ID
	changed := map[ID]int{}
	for i, c := range im.changes {
		changed[c.ID] = i
		if c.Effect == Dropped {
			done = append(done, c.ID)
		}
	}
	slices.Sort(done)
	for i := 0; done != nil && i < len(im.board.tasks); i++ {
		t := &im.board.tasks[i]
		after := without(t.After, done)
		if len(after) == len(t.After) || !t.unstarted() {
			continue
		}
		t.After = after
		at, there := changed[t.ID]
		if !there {
			at, im.changes = len(im.changes), append(im.changes, Change{ID: t.ID, Effect: Unchanged})
		}
		c := &im.changes[at]
		c.Save = true
		if c.Effect == Unchanged {
			c.Effect, c.Note = Updated, "new dependencies"
		}
	}
}

// without returns the ids that are not among some sorted others.
func without(ids, others []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool {
		_, there := slices.BinarySearch(others, id)
		return there
	})
}

func sortedIDs(some, more []ID) []ID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(some, more))))
}
