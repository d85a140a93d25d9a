package task

import (
	"maps"
	"slices"
	"strings"
)

// Step is a commit on an integration branch's own line that is not in the base's history.
type Step struct {
	Hash, Message string
	Parents       []string
	// Task is zero for a commit of the user's, and for a merge of the base that git made alone, which is Plain.
	Task    ID
	Plain   bool
	Reverts bool
	// Landed is set if the base has a copy.
	Landed bool
	// commit is its place among its task's, counted from one.
	commit int
	// exact is set if it is that very commit, which the user has not rebased.
	exact bool
}

// Steps are oldest first.
type Steps []Step

// Match says whose each step is. One that the user has rebased has another hash, and is known by its trailer.
func (steps Steps) Match(b *Board, into string) {
	byHash := map[string]*Step{}
	for i := range steps {
		byHash[steps[i].Hash] = &steps[i]
	}
	strays := map[ID][]Step{}
	for t := range b.All() {
		for i, c := range t.Commits {
			if s, there := byHash[c.Hash]; there {
				s.Task, s.Reverts, s.Landed, s.commit, s.exact = t.ID, c.Reverts, c.Landed, i+1, true
			} else if c.Into == into || c.Into == "" {
				strays[t.ID] = append(strays[t.ID], Step{Reverts: c.Reverts, commit: i + 1})
			}
		}
	}
	for i := len(steps) - 1; i >= 0; i-- {
		s := &steps[i]
		_, trailer, _ := strings.Cut(s.Message, "\nMam-Task: ")
		word, _, _ := strings.Cut(trailer, "\n")
		id, err := ParseID(word)
		if s.Task != 0 {
			s.Plain = false
		}
		if s.Task != 0 || err != nil {
			continue
		}
		s.Task, s.Plain, s.Reverts = id, false, strings.Contains(s.Message, "\n"+revertsCommit)
		if left := strays[id]; len(left) > 0 {
			s.Reverts, s.commit, strays[id] = left[len(left)-1].Reverts, left[len(left)-1].commit, left[:len(left)-1]
		}
	}
}

// Hashes returns those of the steps.
func (steps Steps) Hashes() map[string]bool {
	hashes := map[string]bool{}
	for _, s := range steps {
		hashes[s.Hash] = true
	}
	return hashes
}

// Gated reports whether a commit is one that mam has made for a task, and so has passed the gate.
func (steps Steps) Gated(hash string) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Hash == hash && s.exact })
}

// Afterthoughts returns, for each task that is among the first n steps, its last revert or rework after those.
func (steps Steps) Afterthoughts(n int) Steps {
	first, last := map[ID]bool{}, map[ID]Step{}
	for i, s := range steps {
		if i < n {
			first[s.Task] = true
		} else if s.Task != 0 && first[s.Task] {
			last[s.Task] = s
		}
	}
	return slices.Collect(maps.Values(last))
}

// Offered returns the hashes of the steps that an offer has.
func (steps Steps) Offered(o Offer) map[string]bool {
	through := slices.IndexFunc(steps, func(s Step) bool { return s.Hash == o.Through })
	offered := map[string]bool{}
	for i, s := range steps {
		if i <= through || slices.Contains(o.Copies, s.Hash) {
			offered[s.Hash] = true
		}
	}
	return offered
}

// CommitOf names one of a task's commits.
type CommitOf struct {
	Task  ID
	Index int
}

// Marks returns where each commit of a task is that is among the steps.
func (steps Steps) Marks() map[CommitOf]Whereabouts {
	marks := map[CommitOf]Whereabouts{}
	for _, s := range steps {
		if s.commit > 0 {
			marks[CommitOf{s.Task, s.commit - 1}] = Whereabouts{Landed: s.Landed}
		}
	}
	return marks
}

// Carried returns the tasks of which the base gains work by some steps, and those whose work it loses.
func (steps Steps) Carried(b *Board, taken map[string]bool) (gained, reverted []ID) {
	last := map[ID]Step{}
	for _, s := range steps {
		if taken[s.Hash] && !s.Landed && s.Task != 0 {
			last[s.Task] = s
		}
	}
	for id, s := range last {
		t, _ := b.Get(id) // one that was cleaned away has only its trailer
		if !s.Reverts {
			gained = append(gained, id)
		} else if t.onBase() {
			reverted = append(reverted, id)
		}
	}
	slices.Sort(gained)
	slices.Sort(reverted)
	return gained, reverted
}

// Prefix counts the steps that can be used as they are for some that are taken: up to there, none is left out.
func (steps Steps) Prefix(taken map[string]bool) int {
	for i, s := range steps {
		if !taken[s.Hash] && !s.Landed && !s.Plain {
			return i
		}
	}
	return len(steps)
}
