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
func (s *shop) survey(ctx context.Context, b branches) (_ branches, err error) {
	b.upToDate, b.rewritten, err = s.standing(ctx, b)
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
	if !b.upToDate && len(b.lacked) == 0 {
		b.landed, err = s.landed(ctx, b)
	}
	held := b.landed
	// The branch is done with all that it had, but the base may have dropped some of that.
	if err == nil && held && len(b.steps) > 0 && b.into.Commit == git.Hash(b.line.Taken) {
		held, err = s.repo.LandedBeyond(ctx, b.shared, b.into.Commit, b.base.Commit)
	}
	if err != nil {
		return b, err
	}
	for i := range b.steps {
		b.steps[i].Landed = b.steps[i].Landed || held
	}
	marks := b.steps.Marks()
	for mark, at := range marks {
		marks[mark] = task.Whereabouts{Landed: at.Landed, Gone: b.landed && !at.Landed}
	}
	if err := s.findMerged(ctx, board, b.base, marks); err != nil {
		return b, err
	}
	return b, s.markLanded(ctx, board, marks, func(line *task.Line) {
		line.Offers, line.Surveyed = b.line.Offers, b.pair()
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

// findCopies marks the steps that the base has taken, by an offer or by hand. Until the branch has taken those in
// again, git's merge base lacks them: a merge would conflict with their reworks, and bring back what was reverted.
// So it makes the merge base that has them.
func (s *shop) findCopies(ctx context.Context, b branches) (branches, error) {
	for i := range b.steps {
		b.steps[i].Landed = false
	}
	offers := slices.DeleteFunc(slices.Clone(b.line.Offers), func(o task.Offer) bool {
		return len(b.steps.Offered(o)) == 0
	})
	b.line.Offers, b.shared = nil, ""
	n, lacked, err := s.follow(ctx, b.steps, b.base.Commit)
	if err != nil || n == 0 && len(offers) == 0 {
		return b, err
	}
	fork, err := s.repo.Fork(ctx, b.base.Commit, b.into.Commit)
	known := n
	if err == nil && fork != b.base.Commit {
		known, _, err = s.follow(ctx, b.steps[:n], fork)
	}
	held, takenIn := b.steps[:n].Hashes(), b.steps[:known].Hashes()
	for i := 0; i < len(offers) && err == nil; i++ {
		o, offered := offers[i], b.steps.Offered(offers[i])
		// An offer that has some work and its undoing looks like one that has neither.
		test := holds
		if slices.ContainsFunc(lacked, func(step task.Step) bool { return offered[step.Hash] }) {
			test = func(ctx context.Context, r git.Repo, head, tip git.Hash) (bool, error) {
				return r.Contains(ctx, head, tip)
			}
		}
		o.Held, err = test(ctx, s.repo, fork, git.Hash(o.Tip))
		if o.Held {
			maps.Copy(takenIn, offered)
		} else if err == nil && fork != b.base.Commit {
			o.Held, err = test(ctx, s.repo, b.base.Commit, git.Hash(o.Tip))
		}
		if o.Held {
			maps.Copy(held, offered)
		}
		b.line.Offers = append(b.line.Offers, o)
	}
	if err != nil {
		return b, err
	}
	b.lacked = slices.DeleteFunc(lacked, func(step task.Step) bool { return held[step.Hash] })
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

// follow returns how many of the first steps a head has, and which later ones it lacks of the same tasks.
func (s *shop) follow(ctx context.Context, steps task.Steps, head git.Hash) (n int, lacked task.Steps, err error) {
	if len(steps) == 0 || len(steps[0].Parents) == 0 || steps[0].Parents[0] == string(head) {
		return 0, nil, nil
	}
	trail, err := s.repo.Trail(ctx, git.Hash(steps[0].Parents[0]), head)
	if err != nil {
		return 0, nil, err
	}
	plain := slices.DeleteFunc(slices.Clone(steps), func(step task.Step) bool { return !step.Plain }).Hashes()
	n, err = trail.Follow(ctx, git.Hash(steps[len(steps)-1].Hash), func(h git.Hash) bool { return plain[string(h)] })
	for _, step := range steps.Afterthoughts(n) {
		has := true
		if err == nil {
			has, err = trail.Has(ctx, git.Hash(step.Hash))
		}
		if !has {
			lacked = append(lacked, step)
		}
	}
	return n, lacked, err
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
	ctx context.Context, board *task.Board, base git.Snapshot, marks map[task.CommitOf]task.Whereabouts,
) error {
	left := map[git.Hash]task.CommitOf{}
	var latest task.Commit
	for t := range board.All() {
		for i, commit := range t.Commits {
			mark := task.CommitOf{Task: t.ID, Index: i}
			if _, isStep := marks[mark]; isStep || commit.Landed || commit.Into != s.orders.Into && commit.Into != "" {
				continue
			}
			left[git.Hash(commit.Hash)], marks[mark] = mark, task.Whereabouts{Gone: true}
			if !commit.At.Before(latest.At) {
				latest = commit
			}
		}
	}
	if len(left) == 0 {
		return nil
	}
	heads := []git.Hash{base.Commit}
	if last, err := s.lastHeld(ctx, board, base, git.Hash(latest.Hash)); err != nil {
		return err
	} else if last != "" {
		heads = append(heads, last)
	}
	for _, head := range heads {
		merged, err := s.repo.Among(ctx, head, slices.Collect(maps.Keys(left)))
		if err != nil {
			return err
		}
		for commit := range merged {
			marks[left[commit]] = task.Whereabouts{Landed: true}
		}
	}
	return nil
}

// lastHeld returns the last commit up to a former tip of the branch that the base has with all before it, if any.
func (s *shop) lastHeld(ctx context.Context, board *task.Board, base git.Snapshot, tip git.Hash) (git.Hash, error) {
	if there, err := s.repo.Has(ctx, tip); !there {
		return "", err
	}
	steps, err := s.readSteps(ctx, board, branches{tips: tips{base, git.Snapshot{Commit: tip}}})
	if err != nil {
		return "", err
	}
	n, lacked, err := s.follow(ctx, steps, base.Commit)
	if err == nil && len(lacked) == 0 {
		if all, err := s.repo.Landed(ctx, tip, base.Commit); all || err != nil {
			return tip, err
		}
	}
	if n == 0 {
		return "", err
	}
	return git.Hash(steps[n-1].Hash), err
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
	if err != nil || found.base.Commit == "" || found.line.Surveyed == found.pair() {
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
