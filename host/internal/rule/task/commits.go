package task

import (
	"slices"
	"time"
)

// Commit is one that mam has put on an integration branch for a task: its work, a rework, or a revert.
type Commit struct {
	Hash string `json:"hash"`
	Into string `json:"into,omitempty"`
	// Reverts is set if it takes out all that the task has merged before.
	Reverts bool      `json:"reverts,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Size    Size      `json:"size,omitzero"`
	Whereabouts
}

// Whereabouts is where a commit was when mam last looked.
type Whereabouts struct {
	// Landed is set if the base had it or a copy of it, and Gone if neither that nor the integration branch did.
	Landed bool `json:"landed,omitempty"`
	Gone   bool `json:"gone,omitempty"`
}

// Ended returns when a task came to rest. That goes by its last commit if it can, since a landing changes it too.
func (t Task) Ended() time.Time {
	if n := len(t.Commits); n > 0 && t.Commits[n-1].At.After(t.Began) {
		return t.Commits[n-1].At
	}
	return t.Changed
}

// Standing returns the task's commits whose work has not been reverted, oldest first.
func (t Task) Standing() []Commit { return sinceRevert(t.Commits) }

func sinceRevert(commits []Commit) []Commit {
	for i, c := range slices.Backward(commits) {
		if c.Reverts {
			return commits[i+1:]
		}
	}
	return commits
}

// TakenOut returns the commits that a revert has taken out, if nothing of the task has merged since.
func (t Task) TakenOut() []Commit {
	if len(t.Commits) == 0 || len(t.Standing()) > 0 {
		return nil
	}
	return sinceRevert(t.Commits[:len(t.Commits)-1])
}

// Patch is the difference between two revisions.
type Patch struct {
	From, To string
	// Merged is set if To is one of the task's commits, and not work that has yet to be merged.
	Merged bool
}

// Patches returns what a task has written, oldest first: its commits, and then its work that is not merged.
func (t Task) Patches() []Patch {
	commits := t.Standing()
	if t.Status == Reverted {
		commits = t.TakenOut()
	}
	var patches []Patch
	for _, c := range commits {
		patches = append(patches, Patch{From: c.Hash + "^", To: c.Hash, Merged: true})
	}
	if work := t.Unmerged(); work.Commit != "" && !t.Dropped {
		patches = append(patches, Patch{From: work.Base, To: work.Commit})
	}
	return patches
}

// Unmerged returns the latest work of the task that no commit of its has, if there is any.
func (t Task) Unmerged() Work {
	switch {
	case (t.Status == Merged || t.Status == Reverted) && !t.Dropped:
		return Work{}
	case t.Work.Commit == "":
		return t.From
	}
	return t.Work
}

// Arrive records that the branch has moved to the task's intended commit.
func (t *Task) Arrive(into string, at time.Time) {
	c := Commit{Hash: t.Intent.Commit, Into: into, Reverts: t.Intent.Reverts, At: at, Size: t.Intent.Size}
	t.Commits = append(slices.Clip(t.Commits), c)
	if c.Reverts {
		t.revert(c.Hash)
	} else {
		t.Merge(c.Hash)
	}
}

// MergedAfter returns the tasks with merged work that come after any of some others, however indirectly.
func (b *Board) MergedAfter(ids ...ID) []Task {
	dependents := map[ID][]ID{}
	for t := range b.All() {
		for _, id := range t.After {
			dependents[id] = append(dependents[id], t.ID)
		}
	}
	reached := map[ID]bool{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, dependents[queue[0]]...)
		}
	}
	var after []Task
	for t := range b.All() {
		if reached[t.ID] && t.Commit != "" && !slices.Contains(ids, t.ID) {
			after = append(after, t)
		}
	}
	return after
}
