package task

import (
	"cmp"
	"slices"
)

// Landed reports whether the task has commits, and the base had them all when mam last looked.
func (t Task) Landed() bool {
	return len(t.Commits) > 0 && !slices.ContainsFunc(t.Commits, func(c Commit) bool { return !c.Landed })
}

// Gone reports whether the user has dropped the task's last commit from its branch, or changed it in landing it.
func (t Task) Gone() bool { return len(t.Commits) > 0 && t.Commits[len(t.Commits)-1].Gone }

// Into returns the integration branch that has the task's last commit, if that is known.
func (t Task) Into() string {
	if len(t.Commits) == 0 {
		return ""
	}
	return t.Commits[len(t.Commits)-1].Into
}

// Unlanded reports whether landing the task would change the base: by its work, a rework, or the revert of what the
// base has.
func (t Task) Unlanded() bool {
	return len(t.Commits) > 0 && t.Commits[len(t.Commits)-1].Whereabouts == Whereabouts{} &&
		(len(t.Standing()) > 0 || t.onBase())
}

// ToLand returns the integration branches that have unlanded tasks. A commit that names none is on the last run's.
func (b *Board) ToLand(last Run) (branches []string) {
	for t := range b.All() {
		if t.Unlanded() && t.Takes == "" {
			branches = union(branches, cmp.Or(t.Into(), last.Orders.Into))
		}
	}
	return branches
}

// Delivered reports whether a task is done, and the base has all of its work. One that needed no change has to wait
// for what it comes after.
func (b *Board) Delivered(t Task) bool {
	if len(t.Commits) > 0 {
		return t.Status == Merged && t.Landed()
	}
	return t.Status == Merged && !slices.ContainsFunc(t.After, func(id ID) bool {
		before, err := b.Get(id)
		return err == nil && before.Unlanded()
	})
}

// onBase reports whether the base has work of the task, and no revert of that.
func (t Task) onBase() bool {
	for _, c := range slices.Backward(t.Commits) {
		if c.Landed {
			return !c.Reverts
		}
	}
	return false
}

// Offer is some of an integration branch's commits, put on another branch. It is recorded before that branch moves,
// and git says whether the base has it since: at once, by a pull request, or no longer.
type Offer struct {
	Branch string `json:"branch"`
	Tip    string `json:"tip"`
	// Through is the last of the commits that it shares with the integration branch, and Copies are those that follow.
	Through string   `json:"through,omitempty"`
	Copies  []string `json:"copies,omitempty"`
	// Held is set if the base had it when mam last looked.
	Held bool `json:"held,omitempty"`
}

// Outlet is a branch that mam has made for landings, here or on a remote.
type Outlet struct {
	Branch string `json:"branch"`
	// Tips are the latest commits that mam has put on it. At any other, somebody else has changed it.
	Tips  []string `json:"tips"`
	Tasks []ID     `json:"tasks,omitempty"`
	// Pushed is the last of those that was pushed.
	Pushed string `json:"pushed,omitempty"`
	// Request is the address of its last pull request, and Title the one that mam gave that.
	Request string `json:"request,omitempty"`
	Title   string `json:"title,omitempty"`
}

// remembered bounds an outlet's tips, and the offers that the base has not taken.
const remembered = 20

// Offer records one, in place of an earlier one with that tip.
func (l *Line) Offer(o Offer) {
	open := 0
	offers := []Offer{o}
	for _, earlier := range slices.Backward(l.Offers) {
		if !earlier.Held {
			open++
		}
		if earlier.Held || open < remembered && earlier.Tip != o.Tip {
			offers = append(offers, earlier)
		}
	}
	slices.Reverse(offers)
	l.Offers = offers
}

// Outlet returns the record of a branch, which has no tips unless mam has made that.
func (l Line) Outlet(branch string) Outlet {
	if i := slices.IndexFunc(l.Outlets, func(o Outlet) bool { return o.Branch == branch }); i >= 0 {
		return l.Outlets[i]
	}
	return Outlet{Branch: branch}
}

// Requested returns the latest outlet that was pushed with any of some tasks, or with none given the latest of all.
func (l Line) Requested(ids []ID) (Outlet, bool) {
	for _, o := range slices.Backward(l.Outlets) {
		shares := slices.ContainsFunc(ids, func(id ID) bool { return slices.Contains(o.Tasks, id) })
		if o.Pushed != "" && (shares || len(ids) == 0) {
			return o, true
		}
	}
	return Outlet{}, false
}

// Keep stores an outlet as the latest.
func (l *Line) Keep(o Outlet) {
	others := slices.DeleteFunc(slices.Clone(l.Outlets), func(other Outlet) bool { return other.Branch == o.Branch })
	l.Outlets = slices.Concat(others[max(0, len(others)-5*remembered):], []Outlet{o})
}

// Put records a tip that mam is about to give the branch.
func (o *Outlet) Put(tip string, tasks []ID) {
	tips := slices.DeleteFunc(slices.Clone(o.Tips), func(other string) bool { return other == tip })
	o.Tips, o.Tasks = slices.Concat(tips[max(0, len(tips)-remembered):], []string{tip}), tasks
}
