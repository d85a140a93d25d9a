package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
)

// mostTrials bounds the merges by which Landed looks for a squash.
const mostTrials = 20

// Landed reports whether base has all that branch has: as an ancestor, or by a squash or a rebase,
// whatever it has done to those lines since. In doubt it says no.
func (r Repo) Landed(ctx context.Context, branch, base Hash) (bool, error) {
	return r.LandedBeyond(ctx, "", branch, base)
}

// TryMerge is [Reusable.Merge] for a tree that is only to be compared, and needs no checkout.
func (r Repo) TryMerge(ctx context.Context, base, ours, theirs Hash) (Merged, error) {
	private, _, err := r.folders()
	if err == nil && base == "" {
		base, err = r.Fork(ctx, ours, theirs)
	}
	if err != nil {
		return Merged{}, err
	}
	return linked{source: r, private: private}.merge(ctx, []string{string(base)}, ours, theirs)
}

// LandedBeyond is Landed for what branch has changed from shared, a commit whose work the two are known to have.
// If that is empty, it is the one at which they forked. What branch has done and undone since then is not seen.
func (r Repo) LandedBeyond(ctx context.Context, shared, branch, base Hash) (bool, error) {
	fork, err := r.Fork(ctx, base, branch)
	switch {
	case errors.Is(err, ErrUnrelated):
		_, err := r.git().line(ctx, "rev-list", "--no-walk", string(base), string(branch), "--")
		return false, err
	case err != nil || fork == branch:
		return err == nil, err
	}
	g := r.git()
	changes, err := g.between(ctx, cmp.Or(shared, fork), branch)
	if err != nil || len(changes) == 0 {
		return err == nil, err
	}
	candidates, err := g.mayHold(ctx, fork, base, setOf(pathsOf(changes)))
	if err != nil || len(candidates) == 0 {
		return false, err
	}
	unmatched, err := g.line(ctx, "rev-list", "--cherry-pick", "--right-only", string(base+"..."+branch), "--")
	if err != nil || unmatched == "" {
		return err == nil, err
	}
	if len(candidates) > mostTrials {
		candidates = append(candidates[:mostTrials-1], base)
	}
	for _, commit := range candidates {
		if has, err := r.gainsNothing(ctx, shared, commit, branch); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

// gainsNothing reports whether a merge would leave ours as it is.
func (r Repo) gainsNothing(ctx context.Context, base, ours, theirs Hash) (bool, error) {
	merged, err := r.TryMerge(ctx, base, ours, theirs)
	if err != nil {
		return false, err
	}
	tree, err := r.TreeOf(ctx, ours)
	return err == nil && tree == merged.Tree && len(merged.Conflicts) == 0, err
}

// mayHold returns the commits on head's own line since fork, oldest first, that could have completed a change
// to some paths: each changes one of them, and by then all have been changed.
func (g runner) mayHold(ctx context.Context, fork, head Hash, paths map[string]bool) (commits []Hash, err error) {
	line, err := g.edits(ctx, fork, head)
	unchanged := maps.Clone(paths)
	for _, e := range line {
		touches := false
		for path := range e.changes {
			delete(unchanged, path)
			touches = touches || paths[path]
		}
		if touches && len(unchanged) == 0 {
			commits = append(commits, e.commit)
		}
	}
	return commits, err
}
