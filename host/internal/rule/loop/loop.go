// Package loop owns the rules of a review loop: which step follows which, what a
// report says, and what each step's brief asks. It does no I/O: package review carries them out.
package loop

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// ID looks like loop-20261017T135731Z-e93f0a.
type ID string

// NewID draws an id.
func NewID(now time.Time) ID {
	var b [3]byte
	rand.Read(b[:])
	return ID(fmt.Sprintf("loop-%s-%x", now.UTC().Format("20060102T150405Z"), b))
}

// shortestEnding is how much of the end of an id names a loop.
const shortestEnding = 4

// Named reports whether a user's text is the id or its ending, in any letter case.
func (id ID) Named(s string) bool {
	s = strings.ToLower(strings.TrimSpace(s))
	return len(s) >= shortestEnding && strings.HasSuffix(strings.ToLower(string(id)), s)
}

// Owner returns the loop as the owner of its steps' jobs, and of its own events.
func (id ID) Owner() job.Owner { return job.Owner{Kind: job.OfLoop, ID: string(id)} }

// Of returns an owner if it is a loop, and otherwise nothing.
func Of(owner job.Owner) ID {
	if owner.Kind != job.OfLoop {
		return ""
	}
	return ID(owner.ID)
}

// Status is where a loop stands.
type Status string

// A loop that is paused or not passed can be resumed.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Passed    Status = "passed"
	NotPassed Status = "not_passed"
	Cancelled Status = "cancelled"
)

// Phase is what a running loop needs next.
type Phase string

// The phases. Only the first involves agents.
const (
	// Stepping waits for the open steps' jobs.
	Stepping Phase = "stepping"
	// Freezing records the creator's work, and Gating then runs the validation.
	Freezing Phase = "freezing"
	Gating   Phase = "gating"
	// Confirming checks that the work is still what the reviewers passed.
	Confirming Phase = "confirming"
	// AwaitingRuling is a pause for the person, when there is no arbiter.
	AwaitingRuling Phase = "awaiting_ruling"
)

// DefaultRounds is how many rounds a loop has unless it is given a number.
const DefaultRounds = 3

// Loop is one task on its way through creation and review.
type Loop struct {
	ID        ID     `json:"id"`
	Workspace string `json:"workspace"`
	// Checkout is the top of the creator's checkout.
	Checkout string `json:"checkout"`
	// Home, if set, is where reports are filed in place of the workspace.
	Home  string `json:"home,omitempty"`
	Title string `json:"title"`
	// Task is the id of the backlog's task whose rounds these are, if any. Its run drives the loop.
	Task string `json:"task,omitempty"`
	Team Team   `json:"team"`
	Plan bool   `json:"plan,omitempty"`
	// TalksLeft counts the challenges to the plan that are still to come.
	TalksLeft int `json:"talks_left,omitempty"`
	MaxRounds int `json:"max_rounds"`
	// Base is where the work's diff begins: the last commit that it shares with Against, the base that was asked for.
	Base    string `json:"base"`
	Against string `json:"against,omitempty"`
	Start   Anchor `json:"start,omitzero"`
	// Found is the tree that the checkout held at the start, unless that is itself to be reviewed.
	Found string `json:"found,omitempty"`
	// Since is the first round on the present base. No earlier verdict holds.
	Since int `json:"since,omitempty"`
	// Conflicts are the files in which the creator has been left the markers of a merge.
	Conflicts []string `json:"conflicts,omitempty"`
	// Idle is set while the loop is paused because there is no work. Resuming it then asks the creator again.
	Idle bool `json:"idle,omitempty"`
	// Ignored is that of the last [Work].
	Ignored []string `json:"ignored,omitempty"`
	// Refrozen counts the freezes that a change during the validation has made void.
	Refrozen int `json:"refrozen,omitempty"`
	// Rewrites is a digest of the names of the files that the last validation wrote.
	Rewrites string `json:"rewrites,omitempty"`
	// Terms are every step's, and Gate is the loop's validation.
	Terms job.Terms `json:"terms"`
	Gate  job.Check `json:"gate,omitzero"`
	// GateProcess is the last validation, which a killed supervisor may have left running.
	GateProcess proc.ID `json:"gate_process,omitzero"`
	Setup       Setup   `json:"setup,omitzero"`
	// Parent is the job whose agent started the loop.
	Parent job.ID `json:"parent,omitempty"`

	Status Status `json:"status"`
	Phase  Phase  `json:"phase"`
	// Reason says why the loop has paused or ended.
	Reason string  `json:"reason,omitempty"`
	Rounds []Round `json:"rounds"`
	Steps  []Step  `json:"steps"`
	// Rulings are the person's.
	Rulings []string `json:"rulings,omitempty"`
	// Copies are the reviewers' checkouts that may exist.
	Copies []Copy `json:"copies,omitempty"`
	// Dropped are the jobs that are no longer wanted, and may not have been cancelled yet.
	Dropped []job.ID `json:"dropped,omitempty"`

	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
	// Version rises with each change, so that one decided on an older loop is dropped.
	Version int `json:"version"`
}

// Setup is how a reviewer's checkout is prepared, as the user's config had it when the loop began.
type Setup struct {
	Copy    []string      `json:"copy,omitempty"`
	Include string        `json:"include,omitempty"`
	Command string        `json:"command,omitempty"`
	Path    string        `json:"path,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Copy is a reviewer's checkout. It lies below the reviewer's own folder, where its sandbox lets it write.
// One on a worker has no Folder, and its Rel is a word for which the worker puts the path.
type Copy struct {
	Folder string `json:"folder"`
	Rel    string `json:"rel"`
}

// Round is one version of the work.
type Round struct {
	// Head and Tree are empty until the work is frozen.
	Head string `json:"head,omitempty"`
	Tree string `json:"tree,omitempty"`
	// Validated is set once the gate has passed that tree. Runs counts the passes that were void before that.
	Validated bool `json:"validated,omitempty"`
	Runs      int  `json:"runs,omitempty"`
	// Flaky is set if it passed only on a second try, and Printed is the end of what it then printed.
	Flaky   bool   `json:"flaky,omitempty"`
	Printed string `json:"printed,omitempty"`
	// Failure is why the round ended with no review, or was void, with the end of what the gate printed.
	Failure string `json:"failure,omitempty"`
	Output  string `json:"output,omitempty"`
	// Worker is set if the gate ran on one.
	Worker string `json:"worker,omitempty"`
}

// Open reports whether the loop holds its creator's checkout.
func (l Loop) Open() bool { return l.Status == Running || l.Status == Paused }

// Active reports whether a supervisor has anything to do for the loop.
func (l Loop) Active() bool {
	return l.Task == "" && (l.Status == Running || len(l.Dropped) > 0 || !l.Open() && len(l.Copies) > 0)
}

// Round returns the present round's number, from one.
func (l Loop) Round() int { return len(l.Rounds) }

// Frozen returns the last round whose work was frozen, and whether there is one.
func (l Loop) Frozen() (Round, bool) {
	for _, r := range slices.Backward(l.Rounds) {
		if r.Tree != "" {
			return r, true
		}
	}
	return Round{}, false
}

// Ref names the commit of the present round. A freeze that has become void keeps its own.
func (l Loop) Ref() string {
	ref := fmt.Sprintf("refs/mam/%s/round-%d", l.ID, l.Round())
	if l.Refrozen > 0 {
		ref += fmt.Sprintf(".%d", l.Refrozen)
	}
	return ref
}
