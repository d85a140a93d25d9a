package backlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/review"
)

// seat is a task's checkouts and sessions, for as long as it has them. It is the [review.Site] of the task's rounds.
type seat struct {
	*shop
	// task is as it was last read or changed.
	task              task.Task
	work, review, lab checkout
	// credited is the last job whose first report has been taken in, and counted is when tokens were last counted.
	credited job.ID
	counted  time.Time
	// patient names the last mishap that an agent was left to sit out.
	patient string
	// retrying is set after a move that has failed. Its step keeps the agent that was chosen.
	retrying bool
}

var _ review.Site = (*seat)(nil)

// The names by which a task's loop knows its team. The sessions behind them come and go.
const (
	creator  = session.Name(session.Creator)
	reviewer = session.Name(session.Reviewer)
)

// sit claims the checkouts of a task's seat.
func (s *shop) sit(ctx context.Context, t task.Task) (*seat, error) {
	at := &seat{shop: s, task: t}
	for name, c := range map[string]*checkout{
		creatorsCheckout: &at.work, reviewersCheckout: &at.review, gatesCheckout: &at.lab,
	} {
		claimed, err := s.claim(ctx, atSeat(name, t.Seat.Number))
		if err != nil {
			at.release()
			return nil, err
		}
		*c = claimed
	}
	return at, nil
}

func (s *seat) release() {
	for _, c := range []checkout{s.work, s.review, s.lab} {
		if c.Reusable != nil {
			c.Release()
		}
	}
}

// errTakenAway ends a task's rounds when a person has held or cancelled it.
var errTakenAway = errors.New("the task is no longer under way")

// update changes the task, if its rounds are still wanted.
func (s *seat) update(ctx context.Context, act change) error {
	t, err := s.change(ctx, s.task.ID, func(tx *registry.Tx, t *task.Task) error {
		if !t.Status.InRounds() {
			return errTakenAway
		}
		return act(tx, t)
	})
	if err == nil {
		s.task = t
	}
	return err
}

// set is update for a change that needs no transaction and cannot fail.
func (s *seat) set(ctx context.Context, act func(*task.Task)) error {
	return s.update(ctx, func(_ *registry.Tx, t *task.Task) error {
		act(t)
		return nil
	})
}

// fill puts the task's work so far in the creator's checkout, unless it is there.
func (s *seat) fill(ctx context.Context, l *loop.Loop) error {
	if s.holdsWork() {
		return nil
	}
	base := git.Hash(l.Base)
	files := git.Hash(s.task.Work.Commit)
	if files == "" {
		given, err := s.firstFiles(ctx, base)
		if err != nil {
			return err
		}
		files, l.Conflicts = given.Tree, given.Conflicts
	}
	if err := s.work.Reset(ctx, base, files); err != nil {
		return err
	}
	err := s.work.Prepare(ctx, s.work.recipe)
	_, failed := errors.AsType[*git.SetupError](err)
	switch {
	case failed && files == base:
		return outage{error: err}
	// The work may be what breaks the set-up, and mending that is the creator's step.
	case err != nil && !failed:
		return err
	}
	return s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		t.Seat.Filled = true
		if len(l.Conflicts) == 0 {
			return nil
		}
		return tx.SaveLoop(ctx, l)
	})
}

// firstFiles returns what the creator is given at the beginning of an attempt.
func (s *seat) firstFiles(ctx context.Context, base git.Hash) (git.Merged, error) {
	if s.task.From.Commit != "" {
		return carry(ctx, s.repo, s.work, s.task.From, base)
	}
	return startingPoint(ctx, s.work, s.task, base)
}

// startingPoint returns the files against which a task's own doing shows, on a commit. For the task that takes in the
// base, that is the merge as git leaves it: against either side alone, a change that was dropped would not show.
func startingPoint(ctx context.Context, c checkout, t task.Task, on git.Hash) (git.Merged, error) {
	if t.Takes == "" {
		return git.Merged{Tree: on}, nil
	}
	return c.Merge(ctx, git.Hash(t.Shared), on, git.Hash(t.Takes))
}

func (s *seat) holdsWork() bool {
	_, err := os.Lstat(s.work.Path)
	return s.task.Seat.Filled && !errors.Is(err, fs.ErrNotExist)
}

// Ready fills the step's checkout, and has an agent running in it.
func (s *seat) Ready(ctx context.Context, l *loop.Loop, i int) (session.Name, error) {
	step := &l.Steps[i]
	step.Agent = *s.task.Playing(step.Role())
	if !step.Kind.Judges() {
		if err := s.fill(ctx, l); err != nil {
			return "", err
		}
		return s.staff(ctx, session.Creator)
	}
	base, head := git.Hash(l.Base), git.Hash(l.Rounds[step.Round-1].Head)
	err := s.review.Show(ctx, base, head)
	if err == nil {
		err = s.review.Prepare(ctx, s.review.recipe)
	}
	// A reviewer can do without the set-up, but what that has changed would be taken for its own doing.
	if _, failed := errors.AsType[*git.SetupError](err); failed {
		err = s.review.Show(ctx, base, head)
	}
	if err == nil && s.task.Takes != "" {
		var given git.Merged
		given, err = startingPoint(ctx, s.lab, s.task, base)
		step.From = string(given.Tree)
	}
	if err != nil {
		return "", err
	}
	shelves, shelf := filepath.Split(s.plan.Shelf)
	step.Copy = loop.Copy{Folder: filepath.Clean(shelves), Rel: path.Join(shelf, filepath.Base(s.review.Path))}
	return s.staff(ctx, session.Reviewer)
}

// Changed asks the reviewer's checkout, which still shows the step's work.
func (s *seat) Changed(ctx context.Context, _ loop.Loop, _ loop.Step) ([]string, error) {
	return s.review.Changed(ctx)
}

// Freeze commits the creator's files, whatever it has done with git. From then on, that commit is the work.
func (s *seat) Freeze(ctx context.Context, l *loop.Loop) error {
	if err := s.fill(ctx, l); err != nil {
		return err
	}
	message := fmt.Sprintf("%s\n\nRound %d of %s.", l.Title, l.Round(), l.Task)
	frozen, err := s.work.Freeze(ctx, l.Ref(), message, git.Hash(l.Base))
	if unfit, ok := errors.AsType[*git.UnfitError](err); ok {
		l.Reject("the work cannot be committed", unfit.Error())
		return nil
	}
	if err != nil {
		return err
	}
	work := task.Work{Base: l.Base, Commit: string(frozen.Commit), Ref: l.Ref()}
	if err := s.set(ctx, func(t *task.Task) { t.Work = work }); err != nil {
		return err
	}
	var marked []string
	ignored, err := s.work.Ignored(ctx)
	if err == nil && len(l.Conflicts) > 0 {
		marked, err = s.repo.Marked(ctx, frozen.Tree, l.Conflicts)
	}
	switch {
	case err != nil:
	case len(marked) > 0:
		l.Reject("conflict markers are left in "+text.Some(marked), strings.Join(marked, "\n"))
	default:
		l.Froze(loop.Work{Head: string(frozen.Commit), Tree: string(frozen.Tree), Base: l.Base, Ignored: ignored})
	}
	return err
}

// Gate runs in a checkout that no agent writes in, so a pass also holds for a merge that gives the same tree.
func (s *seat) Gate(ctx context.Context, l *loop.Loop) error {
	round, base := l.Rounds[l.Round()-1], git.Hash(l.Base)
	v, err := s.gate(ctx, s.lab, base, git.Snapshot{
		Commit: git.Hash(round.Head), Tree: git.Hash(round.Tree),
	}, s.task.ID)
	if err == nil && !v.passed() {
		err = s.checkBase(ctx, base)
	}
	if err == nil && v.flaky {
		err = s.set(ctx, func(t *task.Task) { t.Flaky = true })
	}
	if err == nil {
		l.Gated(loop.GateRun{Failure: v.failure, Output: v.output, Flaky: v.flaky})
	}
	return err
}

// checkBase returns a need if the gate is red without the task's work.
func (s *seat) checkBase(ctx context.Context, base git.Hash) error {
	tree, err := s.repo.TreeOf(ctx, base)
	if err != nil {
		return err
	}
	return s.confirmGreen(ctx, s.lab, git.Snapshot{Commit: base, Tree: tree})
}

// Confirm has nothing to compare: what the creator writes after a freeze is no part of the work.
func (s *seat) Confirm(_ context.Context, l *loop.Loop) error {
	l.Confirmed(l.Rounds[l.Round()-1].Tree, nil)
	return nil
}
