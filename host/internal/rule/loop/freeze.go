package loop

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// A round's work is frozen first and validated second, and the validation counts only if the
// work was the same throughout.

// Anchor is how the creator's checkout stood when the loop began. Package git says what its fields mean.
type Anchor struct {
	At      time.Time         `json:"at"`
	Head    string            `json:"head"`
	Branch  string            `json:"branch,omitempty"`
	Moves   int               `json:"moves,omitempty"`
	Stash   string            `json:"stash,omitempty"`
	Aside   map[string]string `json:"aside,omitempty"`
	Gates   [][2]time.Time    `json:"gates,omitempty"`
	Lenient bool              `json:"lenient,omitempty"`
}

// Work is a freeze of the creator's checkout.
type Work struct {
	Head, Tree string
	// Base is where the work left the loop's base, and BaseTree that commit's tree.
	Base, BaseTree string
	// Ignored names what was written during the loop, and is left out since git ignores it.
	Ignored []string
}

// mostIgnored bounds what a brief lists.
const mostIgnored = 20

// Froze takes in the round's commit, and has it validated and reviewed.
func (l *Loop) Froze(w Work) {
	round := l.present()
	*round = Round{Runs: round.Runs}
	l.Base, l.Ignored = w.Base, w.Ignored[:min(len(w.Ignored), mostIgnored)]
	wasIdle := l.Idle
	l.Idle = false
	switch {
	// Nobody is there to look into a task that has changed nothing, so its reviewer judges that.
	case w.Tree != w.BaseTree && w.Tree != l.Found, l.Task != "":
		round.Head, round.Tree = w.Head, w.Tree
		l.review()
	case wasIdle:
		l.ask(Implement, l.Team.Creator)
		l.Steps[len(l.Steps)-1].Retry = true
	default:
		l.Idle = true
		l.Pause(l.idleReason(w))
	}
}

func (l Loop) idleReason(w Work) string {
	reason := fmt.Sprintf("%s has changed nothing in %s", l.Team.Creator, l.Checkout)
	if len(w.Ignored) > 0 {
		reason += " but what git ignores (" + text.Some(w.Ignored) + ")"
	}
	if w.Tree != w.BaseTree {
		return reason + ". To review the changes that were there before the loop, resume with --as-is"
	}
	return reason + ", so there is nothing to review"
}

// GateRun is how a validation went.
type GateRun struct {
	From, To time.Time
	// Failure is nil for a pass.
	Failure error
	Output  string
	// Flaky is set for a pass on a second try.
	Flaky bool
	// Worker is set if it ran on one.
	Worker string
	// Changed names the files that are no longer as they were frozen, and Written those that were
	// written and are the same.
	Changed, Written []string
	// Undone names those of Changed from which the creator's change has gone altogether.
	Undone []string
}

// shownOfPass is how many bytes a reviewer is shown of a validation that passed.
const shownOfPass = 2000

// mostRuns is how often a round's validation may run on work that does not hold still.
const mostRuns = 3

// Gated takes in the validation.
func (l *Loop) Gated(run GateRun) {
	l.Start.Gates = append(l.Start.Gates, [2]time.Time{run.From, run.To})
	round := l.present()
	if run.Failure != nil {
		rejected := l.Round() - 1
		l.Reject(run.Failure.Error(), run.Output)
		l.Rounds[rejected].Worker = run.Worker
		return
	}
	// A generator writes the same files on every run. Anyone else may have shown the gate other contents for a while.
	habit := l.Rewrites
	l.Rewrites = fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(run.Written, "\x00"))))
	if len(run.Changed) == 0 && (len(run.Written) == 0 || l.Rewrites == habit) {
		round.Validated, round.Runs, round.Worker = true, 0, run.Worker
		round.Flaky, round.Printed = run.Flaky, text.End(run.Output, shownOfPass)
		l.review()
		return
	}
	frozen := round.Head
	*round = Round{Runs: round.Runs + 1}
	l.Phase = Freezing
	l.Refrozen++
	l.pauseIfUndone("the validation", frozen, run.Undone)
	if round.Runs >= mostRuns {
		round.Runs = 0
		moving := run.Changed
		if len(moving) == 0 {
			moving = run.Written
		}
		const restless = "the work changed during each of %d validations, last in %s, so no pass is about one tree: " +
			"have git ignore what the validation writes, or stop whatever else writes there"
		l.Pause(fmt.Sprintf(restless, mostRuns, text.Some(moving)))
	}
}

// Reject spends the round on work that is not fit for a review. It goes straight back to the creator.
func (l *Loop) Reject(failure, output string) {
	*l.present() = Round{Failure: failure, Output: output}
	l.nextRound()
}

// Confirmed takes in the tree that the creator's checkout holds now that all reviewers have passed,
// and the files from which the creator's change has gone.
func (l *Loop) Confirmed(tree string, undone []string) {
	round := l.present()
	switch {
	case tree != round.Tree:
		round.Failure = "the work was changed after it was frozen, so the verdicts are not about it"
		frozen := round.Head
		l.nextRound()
		l.pauseIfUndone("the review", frozen, undone)
	case l.gateIsDue():
		l.Phase = Gating
	default:
		l.Status, l.Reason = Passed, ""
	}
}

func (l *Loop) pauseIfUndone(during, frozen string, undone []string) {
	if len(undone) > 0 {
		const lost = "the creator's change to %s was undone during %s. " +
			"Bring it back with `git restore --source=%.12s FILE`, or resume to go on without it"
		l.Pause(fmt.Sprintf(lost, text.Some(undone), during, frozen))
	}
}

func (l *Loop) gateIsDue() bool { return l.Gate.Command != "" && !l.present().Validated }

func (l *Loop) present() *Round { return &l.Rounds[l.Round()-1] }
