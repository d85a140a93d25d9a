package task

import "cmp"

// DefaultBranch is the integration branch, unless a run names another.
const DefaultBranch = "mam/next"

// Backlog is what a workspace keeps besides its tasks.
type Backlog struct {
	// Run is the present run, or else the last.
	Run Run `json:"run,omitzero"`
	// Before is the last run that had begun when that one went to its checks.
	Before Run `json:"before,omitzero"`
	// Lines has one for each integration branch, by its name.
	Lines map[string]Line `json:"lines,omitempty"`
}

// LastBegun returns the last run that passed its checks. A landing goes by that one's gate.
func (b Backlog) LastBegun() Run {
	if b.Run.Stage == Checking {
		return b.Before
	}
	return b.Run
}

// Advance records that a branch has moved to a task's intended commit.
func (b *Backlog) Advance(into string, t Task) {
	line := b.Lines[into]
	line.Taken, line.Green = cmp.Or(t.Takes, line.Taken), t.Intent.Tree
	b.Lines[into] = line
	if b.Run.Orders.Into == into {
		b.Run.Tip = t.Intent.Tip
	}
}

// Line is how an integration branch stands to the user's.
type Line struct {
	// Base is the branch that was checked out at the first run. Begun is set once such a run has passed its checks.
	Base  string `json:"base"`
	Begun bool   `json:"begun,omitempty"`
	// Start is the commit of the base from which the branch last started, and Taken the last that it has taken in.
	Start string `json:"start,omitempty"`
	Taken string `json:"taken"`
	// Green is the last tree that mam has put on the branch. A tip with another is the user's, and has met no gate.
	Green string `json:"green,omitempty"`
	// Surveyed names the two tips at which the tasks' commits were last marked.
	Surveyed string `json:"surveyed,omitempty"`
	// Taking is the task that was made to take in a later one.
	Taking ID `json:"taking,omitempty"`
	// Offers and Outlets are oldest first.
	Offers  []Offer  `json:"offers,omitempty"`
	Outlets []Outlet `json:"outlets,omitempty"`
}

// Tip is a commit and its tree.
type Tip struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}
