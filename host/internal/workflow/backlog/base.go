package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// need is a state of the repository that only a person can mend. It blames no task.
type need struct{ error }

func (n need) Unwrap() error { return n.error }

// redError is a branch on which the gate fails with no task's work.
type redError struct {
	// branch is the red one, and base the one on which the person commits.
	branch, base string
	verdict
}

func (e redError) Error() string {
	what, fix := "the gate", "give another --validate"
	if _, ok := errors.AsType[setupFailure](e.failure); ok {
		what, fix = "the set-up", "correct worktree_setup"
	}
	return fmt.Sprintf("%s fails on %s itself, at the top of a clean checkout of what is committed: %s\n"+
		"Commit a fix on %s, or %s. If it needs ignored files, name them in .worktreeinclude",
		what, e.branch, e.verdict, e.base, fix)
}

// tips are those of the base and of the integration branch. One that does not exist is zero.
type tips struct{ base, into git.Snapshot }

func (t tips) pair() string { return fmt.Sprint(t.base.Commit, "..", t.into.Commit) }

// branches are the tips, with the record of how they stand.
type branches struct {
	line task.Line
	tips
	// The rest is known after a survey. upToDate and rewritten are what [shop.standing] says.
	upToDate, rewritten bool
	steps               task.Steps
	// shared, if set, has the work that the two have in common, since the base has copies that git cannot tell.
	shared git.Hash
	// lacked are the reverts and reworks that the base lacks, of work that it has.
	lacked task.Steps
	// landed is set if the integration branch has no work that the base lacks.
	landed bool
}

func (s *shop) readBranches(ctx context.Context) (branches, error) {
	backlog, err := s.Registry.Backlog(ctx, s.Workspace)
	if err != nil {
		return branches{}, err
	}
	line := backlog.Lines[s.orders.Into]
	found, err := s.repo.Tips(ctx, line.Base, s.orders.Into)
	if err != nil {
		return branches{}, err
	}
	return branches{line: line, tips: tips{found[0], found[1]}}, nil
}

func (s *shop) changeLine(ctx context.Context, change func(*registry.Tx, *task.Line) error) error {
	return s.changeBacklog(ctx, func(tx *registry.Tx, b *task.Backlog) error {
		line := b.Lines[s.orders.Into]
		err := change(tx, &line)
		b.Lines[s.orders.Into] = line
		return err
	})
}

// standing says whether the integration branch has all of the base, and whether it also has what the base has dropped.
func (s *shop) standing(ctx context.Context, b branches) (current, rewritten bool, err error) {
	if b.base.Commit == "" {
		const gone = "the base branch %s is gone: bring it back, or run with another --into"
		return false, false, need{fmt.Errorf(gone, b.line.Base)}
	}
	if b.into.Commit == "" || b.into == b.base {
		return b.into == b.base, false, nil
	}
	current, err = s.repo.Contains(ctx, b.into.Commit, b.base.Commit)
	taken := git.Hash(b.line.Taken)
	if err != nil || taken == "" || taken == b.base.Commit {
		return current, false, err
	}
	if kept, err := s.repo.Contains(ctx, b.base.Commit, taken); kept || err != nil {
		return current, false, err
	}
	rewritten, err = s.repo.Contains(ctx, b.into.Commit, taken)
	return current && !rewritten, rewritten, err
}

// takeBase brings the integration branch up to date with the base, through the gate. It returns how they then stand.
// The branch stays behind for as long as a task is resolving the difference.
func (s *shop) takeBase(ctx context.Context, c checkout, b branches) (branches, error) {
	b, err := s.survey(ctx, b)
	if err != nil {
		return b, err
	}
	return s.takeSurveyed(ctx, c, b)
}

// takeSurveyed is takeBase for branches that have just been surveyed.
func (s *shop) takeSurveyed(ctx context.Context, c checkout, b branches) (branches, error) {
	switch err := s.dropStaleTask(ctx, b, b.upToDate); {
	case err != nil:
		return b, err
	case b.upToDate && b.line.Taken == string(b.base.Commit):
		return b, nil
	case b.upToDate:
		return s.taken(ctx, b)
	case b.landed:
		if err := s.dropStaleTask(ctx, b, true); err != nil {
			return b, err
		}
		return s.restart(ctx, c, b)
	case b.rewritten:
		const advice = "%[1]s was rewritten, and no longer has %.12[3]s, on which %[2]s builds. To drop what it has " +
			"dropped: `git rebase --onto %[1]s %.12[3]s %[2]s && git switch %[1]s`. To keep it: `git merge %[2]s`"
		return b, need{fmt.Errorf(advice, b.line.Base, s.orders.Into, b.line.Taken)}
	}
	if open, err := s.beingTaken(ctx, b); open || err != nil {
		return b, err
	}
	return s.mergeBase(ctx, c, b)
}

// landed reports whether the integration branch has no work that the base lacks.
func (s *shop) landed(ctx context.Context, b branches) (bool, error) {
	if b.into.Commit == "" || b.into.Commit == git.Hash(b.line.Start) {
		return true, nil
	}
	// All was landed, and has been amended or rebased since. A base that was only set back may want it again.
	if b.into.Commit == git.Hash(b.line.Taken) {
		undone, err := s.repo.Contains(ctx, b.into.Commit, b.base.Commit)
		return !undone, err
	}
	return s.repo.LandedBeyond(ctx, b.shared, b.into.Commit, b.base.Commit)
}

// setBack reports whether the integration branch has been deleted or moved back from a tip whose work the base lacks.
func (s *shop) setBack(ctx context.Context, b branches, tip git.Hash) (bool, error) {
	if tip == "" || tip == b.into.Commit || b.base.Commit == "" {
		return false, nil
	}
	// The tip itself may have been collected as garbage since.
	behind, err := s.repo.Contains(ctx, tip, cmp.Or(b.into.Commit, tip))
	if err != nil || !behind {
		return false, err
	}
	b.into.Commit = tip
	landed, err := s.landed(ctx, b)
	return !landed, err
}

// taken records that the integration branch has all of the base.
func (s *shop) taken(ctx context.Context, b branches) (branches, error) {
	err := s.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
		line.Taken, line.Green = string(b.base.Commit), b.line.Green
		b.line = *line
		return nil
	})
	return b, err
}

// restart starts the integration branch again from the base, which has all that it had.
func (s *shop) restart(ctx context.Context, c checkout, b branches) (branches, error) {
	if err := s.checkFree(ctx); err != nil {
		return b, err
	}
	if err := s.checkGreen(ctx, c, b.base); err != nil {
		return b, err
	}
	if err := s.move(ctx, b.into.Commit, b.base.Commit, "start from "+b.line.Base); err != nil {
		return b, err
	}
	if b.into.Commit != "" && b.into.Commit != git.Hash(b.line.Start) {
		s.note(ctx, "%s was at %.12s, and starts again from %s", s.orders.Into, b.into.Commit, b.line.Base)
	}
	b.into = b.base
	return b, s.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
		line.Taken, line.Start, line.Green = string(b.base.Commit), string(b.base.Commit), string(b.base.Tree)
		b.line = *line
		return nil
	})
}

func (s *shop) mergeBase(ctx context.Context, c checkout, b branches) (branches, error) {
	if err := s.checkFree(ctx); err != nil {
		return b, err
	}
	merged, err := c.Merge(ctx, b.shared, b.into.Commit, b.base.Commit)
	if err != nil {
		return b, err
	}
	title := fmt.Sprintf("Merge %s into %s", b.line.Base, s.orders.Into)
	if len(merged.Conflicts) > 0 {
		return b, s.leaveToTask(ctx, c, b, title, "They conflict.")
	}
	tip := git.Snapshot{Tree: merged.Tree}
	tip.Commit, err = s.commit(ctx, tip.Tree, title+"\n\n"+task.GateTrailer(s.orders.Gate), b.into.Commit,
		b.base.Commit)
	if err != nil {
		return b, err
	}
	// A base that has gained only copies of the branch's commits leaves the tree as it was.
	var v verdict
	if b.shared == "" || string(tip.Tree) != b.line.Green {
		v, err = s.gate(ctx, c, b.into.Commit, tip, 0)
	}
	if err != nil {
		return b, err
	}
	if !v.passed() {
		return b, s.leaveToTask(ctx, c, b, title,
			"Each passes the gate alone, but not together:\n\n"+loop.Quote(v.String()))
	}
	if err := s.move(ctx, b.into.Commit, tip.Commit, "take in "+b.line.Base); err != nil {
		return b, err
	}
	s.note(ctx, "%s has taken in %s at %.12s", s.orders.Into, b.line.Base, b.base.Commit)
	b.into, b.line.Green = tip, string(tip.Tree)
	return s.taken(ctx, b)
}

// checkGreen returns a need if the gate fails on a branch's tip. A pass that its tree has had will do.
func (s *shop) checkGreen(ctx context.Context, c checkout, tip git.Snapshot) error {
	if _, green := s.passed(tip.Tree); green {
		return nil
	}
	return s.confirmGreen(ctx, c, tip)
}

// confirmGreen is checkGreen for finding out why something else is red, so it believes no earlier pass.
func (s *shop) confirmGreen(ctx context.Context, c checkout, tip git.Snapshot) error {
	v, err := s.gateAfresh(ctx, c, tip.Commit, tip, 0)
	if err != nil || v.passed() && !v.flaky {
		return err
	}
	if v.flaky {
		s.note(ctx, "the gate is flaky: it passed on %.12s only at a second try", tip.Commit)
		return nil
	}
	b, err := s.readBranches(ctx)
	red := redError{branch: s.orders.Into, base: b.line.Base, verdict: v}
	if tip == b.base {
		red.branch = red.base
	}
	return cmp.Or[error](err, need{red})
}

// The three ways in which the integration branch is written. What a person has to mend in them is a need.

func (s *shop) checkFree(ctx context.Context) error {
	return asNeed(s.repo.CheckFree(ctx, s.orders.Into))
}

func (s *shop) commit(ctx context.Context, tree git.Hash, message string, parents ...git.Hash) (git.Hash, error) {
	commit, err := s.repo.Commit(ctx, tree, message, parents...)
	return commit, asNeed(err)
}

func (s *shop) move(ctx context.Context, from, to git.Hash, why string) error {
	return asNeed(s.repo.MoveBranch(ctx, s.orders.Into, from, to, "mam: "+why))
}

func asNeed(err error) error {
	_, checkedOut := errors.AsType[*git.CheckedOutError](err)
	if _, unsigned := errors.AsType[*git.SigningError](err); checkedOut || unsigned {
		return need{err}
	}
	return err
}
