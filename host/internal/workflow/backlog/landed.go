package backlog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// survey asks git what the base has of the integration branch, and brings the tasks' marks up to date. So it does not
// matter who has moved the base, or whether a landing lived to tell of it.
func (s *shop) survey(ctx context.Context, b branches) (branches, error) {
	current, _, err := s.standing(ctx, b)
	if err != nil {
		return b, err
	}
	board, err := s.Registry.Board(ctx, s.Workspace)
	if err != nil {
		return b, err
	}
	b.steps, err = s.readSteps(ctx, board, b)
	if err != nil {
		return b, err
	}
	b, err = s.findCopies(ctx, b)
	if err != nil {
		return b, err
	}
	b.landed = b.into == b.base
	if !current {
		b.landed, err = s.landed(ctx, b)
	}
	if err != nil {
		return b, err
	}
	for i := range b.steps {
		b.steps[i].Landed = b.steps[i].Landed || b.landed
	}
	marks := b.steps.Marks()
	if err := s.findMerged(ctx, board, b.base.Commit, marks); err != nil {
		return b, err
	}
	return b, s.markLanded(ctx, board, marks, func(line *task.Line) {
		line.Offers, line.Surveyed = b.line.Offers, b.tips.String()
	})
}

func (s *shop) readSteps(ctx context.Context, board *task.Board, b branches) (task.Steps, error) {
	if b.into.Commit == "" || b.into == b.base {
		return nil, nil
	}
	line, err := s.repo.Line(ctx, b.base.Commit, b.into.Commit)
	if err != nil {
		return nil, err
	}
	lacked, err := s.repo.Commits(ctx, b.base.Commit, b.into.Commit)
	steps := make(task.Steps, len(line))
	for i, commit := range line {
		plain := len(commit.Parents) == 2 && !lacked[git.Hash(commit.Parents[1])]
		steps[i] = task.Step{Hash: commit.Hash, Message: commit.Message, Parents: commit.Parents, Plain: plain}
	}
	steps.Match(board, s.orders.Into)
	return steps, err
}

// findCopies marks the steps of the offers that the base has taken. Until the integration branch has taken those in
// again, git's merge base lacks them: a merge would conflict with their reworks, and bring back what was reverted.
// So it makes the merge base that has them.
func (s *shop) findCopies(ctx context.Context, b branches) (branches, error) {
	for i := range b.steps {
		b.steps[i].Landed = false
	}
	lacked, err := s.findUndoing(ctx, b)
	if err != nil {
		return b, err
	}
	if lacked.Hash != "" {
		b.line.Offer(task.Offer{Tip: lacked.Parents[0], Through: lacked.Parents[0]})
	}
	offers := slices.DeleteFunc(slices.Clone(b.line.Offers), func(o task.Offer) bool {
		return len(b.steps.Offered(o)) == 0
	})
	b.line.Offers, b.shared = nil, ""
	if len(offers) == 0 {
		return b, nil
	}
	fork, err := s.repo.Fork(ctx, b.base.Commit, b.into.Commit)
	if err != nil {
		return b, err
	}
	held, takenIn := map[string]bool{}, map[string]bool{}
	for _, o := range offers {
		if b.steps.Offered(o)[lacked.Hash] {
			o.Held = false
			b.line.Offers = append(b.line.Offers, o)
			continue
		}
		known, err := holds(ctx, s.repo, fork, git.Hash(o.Tip))
		o.Held = known
		if err == nil && !known && fork != b.base.Commit {
			o.Held, err = holds(ctx, s.repo, b.base.Commit, git.Hash(o.Tip))
		}
		if err != nil {
			return b, err
		}
		if o.Held {
			maps.Copy(held, b.steps.Offered(o))
		}
		if known {
			maps.Copy(takenIn, b.steps.Offered(o))
		}
		b.line.Offers = append(b.line.Offers, o)
	}
	for i, step := range b.steps {
		b.steps[i].Landed = takenIn[step.Hash]
	}
	if len(held) > len(takenIn) {
		shared, err := s.compose(ctx, fork, b.steps, held, s.repo.TryMerge, s.repo.Sketch)
		if err != nil {
			return b, err
		}
		b.shared = git.Hash(shared.Tip)
	}
	for i, step := range b.steps {
		b.steps[i].Landed = held[step.Hash]
	}
	return b, nil
}

// findUndoing returns the first revert or rework that the base lacks although it has all that came before, as when the
// user has squashed an earlier state of the branch. From the fork, such a step and what it undoes cancel out.
func (s *shop) findUndoing(ctx context.Context, b branches) (task.Step, error) {
	if len(b.steps) == 0 || slices.Contains(b.steps[0].Parents, string(b.base.Commit)) {
		return task.Step{}, nil
	}
	for _, step := range b.steps.Undoing() {
		before := git.Hash(step.Parents[0])
		held, err := s.repo.Landed(ctx, before, b.base.Commit)
		if err != nil {
			return task.Step{}, err
		}
		if !held {
			continue
		}
		if has, err := s.repo.LandedBeyond(ctx, before, git.Hash(step.Hash), b.base.Commit); !has {
			return step, err
		}
	}
	return task.Step{}, nil
}

// holds reports whether one commit has all the work of another, which may have been collected as garbage.
func holds(ctx context.Context, repo git.Repo, head, work git.Hash) (bool, error) {
	if there, err := repo.Has(ctx, work); !there {
		return false, err
	}
	return repo.Landed(ctx, work, head)
}

// findMerged marks the commits that have left the steps since the last survey, as landed if the base has them.
// The latest tells for all before it.
func (s *shop) findMerged(
	ctx context.Context, board *task.Board, base git.Hash, marks map[task.CommitOf]task.Whereabouts,
) error {
	left := map[string]task.CommitOf{}
	var latest task.Commit
	for t := range board.All() {
		for i, commit := range t.Commits {
			mark := task.CommitOf{Task: t.ID, Index: i}
			if _, isStep := marks[mark]; isStep || commit.Landed || commit.Into != s.orders.Into && commit.Into != "" {
				continue
			}
			left[commit.Hash], marks[mark] = mark, task.Whereabouts{Gone: true}
			if !commit.At.Before(latest.At) {
				latest = commit
			}
		}
	}
	if len(left) == 0 {
		return nil
	}
	heads := []git.Hash{base}
	if held, err := holds(ctx, s.repo, base, git.Hash(latest.Hash)); err != nil {
		return err
	} else if held {
		heads = append(heads, git.Hash(latest.Hash))
	}
	for _, head := range heads {
		merged, err := s.repo.Among(ctx, head, slices.Collect(maps.Keys(left)))
		if err != nil {
			return err
		}
		for commit := range merged {
			marks[left[string(commit)]] = task.Whereabouts{Landed: true}
		}
	}
	return nil
}

// Survey brings the marks of what is landed up to date with git, unless the queue is at work, which does that itself.
func (b Backlog) Survey(ctx context.Context) error {
	backlog, err := b.Registry.Backlog(ctx, b.Workspace)
	run := backlog.LastBegun()
	if err != nil || !backlog.Lines[run.Orders.Into].Begun {
		return err
	}
	s := b.open(run)
	found, err := s.readBranches(ctx)
	if err != nil || found.base.Commit == "" || found.line.Surveyed == found.tips.String() {
		return err
	}
	// The claim only keeps merges and landings away.
	c, err := s.repo.Claim(ctx, s.plan.Shelf, queuesCheckout)
	if errors.Is(err, git.ErrClaimed) {
		return nil
	} else if err != nil {
		return err
	}
	defer c.Leave()
	found, err = s.readBranches(ctx)
	if err == nil {
		_, err = s.survey(ctx, found)
	}
	return err
}

// markLanded stores the marks that differ from a board's, along with a change of the line.
func (s *shop) markLanded(
	ctx context.Context, board *task.Board, marks map[task.CommitOf]task.Whereabouts, also func(*task.Line),
) error {
	return s.changeLine(ctx, func(tx *registry.Tx, line *task.Line) error {
		also(line)
		for mark, now := range marks {
			if read, err := board.Get(mark.Task); err != nil || read.Commits[mark.Index].Whereabouts == now {
				continue
			}
			_, err := s.changeIn(ctx, tx, mark.Task, func(_ *registry.Tx, t *task.Task) error {
				t.Commits[mark.Index].Whereabouts = now
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
