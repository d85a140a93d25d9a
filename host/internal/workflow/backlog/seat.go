package backlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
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
	task task.Task
	// work and review are claimed only if an agent of this machine may need them.
	work, review checkout
	// nap is set while there is nothing to do but wait for a worker.
	nap *atomic.Pointer[nap]
	// unfetched is since when a worker's work cannot be fetched.
	unfetched time.Time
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
func (s *shop) sit(ctx context.Context, t task.Task, h hand) (at *seat, err error) {
	at = &seat{shop: s, task: t, nap: h.nap}
	here := func(role session.Role) bool {
		return *t.Seat.Of(role) != "" || task.AnyLocal(s.asRun().Candidates(t, role))
	}
	if t.Seat.Filled || here(session.Creator) {
		at.work, err = s.claim(ctx, atSeat(creatorsCheckout, t.Seat.Number))
	}
	if err == nil && here(session.Reviewer) {
		at.review, err = s.claim(ctx, atSeat(reviewersCheckout, t.Seat.Number))
	}
	if err != nil {
		at.release()
	}
	return at, err
}

func (s *seat) release() {
	s.slots.leave(s.task.ID)
	for _, c := range []checkout{s.work, s.review} {
		if c.Reusable != nil {
			c.Release()
		}
	}
}

// inLab lends the checkout in which the seat's gate runs. The many seats of a run on workers share so many as one
// machine may have, or an outage would bring all their gates here at once.
func (s *seat) inLab(ctx context.Context, work func(checkout) error) error {
	return s.with(ctx, atSeat(gatesCheckout, (s.task.Seat.Number-1)%fleet.MostSlots+1), work)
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
	files, err := s.filesSoFar(ctx, s.work, l)
	if err == nil {
		err = s.work.lend(ctx, git.Hash(l.Base), files)
	}
	if err != nil {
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

// filesSoFar returns the task's work, or else what the creator is given at the beginning of an attempt, whose
// conflicts it notes in the loop.
func (s *seat) filesSoFar(ctx context.Context, c checkout, l *loop.Loop) (files git.Hash, err error) {
	var given git.Merged
	switch base := git.Hash(l.Base); {
	case s.task.Work.Commit != "":
		return git.Hash(s.task.Work.Commit), nil
	case s.task.From.Commit != "":
		given, err = carry(ctx, s.repo, c, s.task.From, base)
	default:
		given, err = startingPoint(ctx, c, s.task, base)
	}
	l.Conflicts = given.Conflicts
	return given.Tree, err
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
	if !s.task.Seat.Filled {
		return false
	}
	_, err := os.Lstat(s.work.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Ready fills the step's checkout and has an agent running in it, or else leases the step to a worker.
func (s *seat) Ready(ctx context.Context, l *loop.Loop, i int) (req dispatch.Request, err error) {
	step, base := &l.Steps[i], git.Hash(l.Base)
	step.Agent = *s.task.Playing(step.Role())
	if step.Kind.Judges() && s.task.Takes != "" {
		err = s.inLab(ctx, func(c checkout) error {
			given, err := startingPoint(ctx, c, s.task, base)
			step.From = string(given.Tree)
			return err
		})
	}
	switch {
	case err != nil:
	case task.IsWorker(step.Agent):
		return s.leaseStep(ctx, l, step)
	case step.Kind.Judges():
		step.Copy, err = s.review.present(ctx, base, git.Hash(l.Rounds[step.Round-1].Head))
	default:
		err = s.fill(ctx, l)
	}
	if err == nil {
		req.To, err = s.staff(ctx, step.Role())
	}
	return req, err
}

// Changed asks the reviewer's checkout, which still shows the step's work, or else its worker.
func (s *seat) Changed(ctx context.Context, _ loop.Loop, step loop.Step) ([]string, error) {
	if !task.IsWorker(step.Agent) {
		return s.review.Changed(ctx)
	}
	outcome, _, err := s.Registry.Outcome(ctx, step.Job)
	return outcome.Changed, err
}

// Freeze commits the creator's files, whatever it has done with git. From then on, that commit is the work.
func (s *seat) Freeze(ctx context.Context, l *loop.Loop) error {
	freeze := s.freezeHere
	if made, _ := l.LastWork(); !s.holdsWork() && (task.IsWorker(made.Agent) || s.work.Reusable == nil) {
		freeze = s.freezeReceived
	}
	frozen, ignored, err := freeze(ctx, l, fmt.Sprintf("%s\n\nRound %d of %s.", l.Title, l.Round(), l.Task))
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
	marked, err := s.repo.Marked(ctx, frozen.Tree, l.Conflicts)
	switch {
	case err != nil:
	case len(marked) > 0:
		l.Reject("conflict markers are left in "+text.Some(marked), strings.Join(marked, "\n"))
	default:
		l.Froze(loop.Work{Head: string(frozen.Commit), Tree: string(frozen.Tree), Base: l.Base, Ignored: ignored})
	}
	return err
}

func (s *seat) freezeHere(ctx context.Context, l *loop.Loop, message string) (git.Snapshot, []string, error) {
	if err := s.fill(ctx, l); err != nil {
		return git.Snapshot{}, nil, err
	}
	frozen, err := s.work.Freeze(ctx, l.Ref(), message, git.Hash(l.Base))
	if err != nil {
		return frozen, nil, err
	}
	ignored, err := s.work.Ignored(ctx)
	return frozen, ignored, err
}

// Gate runs in a checkout that no agent writes in, so a pass also holds for a merge that gives the same tree.
func (s *seat) Gate(ctx context.Context, l *loop.Loop) error {
	round := l.Rounds[l.Round()-1]
	v, judged, err := s.verdictOfWorker(ctx, *l)
	if err == nil && !judged {
		s.slots.leave(s.task.ID)
		err = s.inLab(ctx, func(c checkout) (err error) {
			v, err = s.gateHere(ctx, c, git.Hash(l.Base), round)
			return err
		})
	}
	if err == nil && v.flaky {
		err = s.set(ctx, func(t *task.Task) { t.Flaky = true })
	}
	if err == nil {
		l.Gated(loop.GateRun{Failure: v.failure, Output: v.output, Flaky: v.flaky, Worker: v.worker})
	}
	return err
}

// gateHere returns a need if the gate is red without the task's work too.
func (s *seat) gateHere(ctx context.Context, c checkout, base git.Hash, round loop.Round) (verdict, error) {
	v, err := s.gate(ctx, c, base, git.Snapshot{Commit: git.Hash(round.Head), Tree: git.Hash(round.Tree)}, s.task.ID)
	if err != nil || v.passed() {
		return v, err
	}
	tree, err := s.repo.TreeOf(ctx, base)
	if err != nil {
		return v, err
	}
	return v, s.confirmGreen(ctx, c, git.Snapshot{Commit: base, Tree: tree})
}

// Confirm has nothing to compare: what the creator writes after a freeze is no part of the work.
func (s *seat) Confirm(_ context.Context, l *loop.Loop) error {
	l.Confirmed(l.Rounds[l.Round()-1].Tree, nil)
	return nil
}
