package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
)

// Absorbed says of each commit whether base has its work: as an ancestor, or by a squash, a rebase or a cherry-pick.
// In doubt it says no. One that no longer exists is left out. It needs no checkout, and runs git a few times for each
// line of commits, however long that is.
func (r Repo) Absorbed(ctx context.Context, base Hash, commits []Hash) (map[Hash]bool, error) {
	g := r.git()
	has, err := g.commits(ctx, commits, "--no-walk", "--ignore-missing")
	if err != nil {
		return nil, err
	}
	lacking, err := g.revisions(ctx, commits, "--ignore-missing", "--topo-order", "--parents", string("^"+base))
	if err != nil {
		return nil, err
	}
	parents := map[Hash][]Hash{}
	for _, family := range lacking {
		parents[family[0]] = append(family[1:], "")
	}
	judged := map[Hash]bool{}
	for _, family := range lacking {
		if tip := family[0]; !has[tip] || judged[tip] {
			continue
		}
		var line []Hash
		for at := family[0]; parents[at] != nil; at = parents[at][0] {
			line = append(line, at)
		}
		landed, err := r.absorbedOf(ctx, base, line)
		if err != nil {
			return nil, err
		}
		for _, commit := range line {
			if _, asked := has[commit]; asked {
				has[commit] = landed[commit] || judged[commit] && has[commit]
			}
			judged[commit] = true
		}
	}
	return has, nil
}

// absorbedOf takes a line of commits, newest first, of which base has none as an ancestor.
func (r Repo) absorbedOf(ctx context.Context, base Hash, line []Hash) (map[Hash]bool, error) {
	fork, failure := r.Fork(ctx, base, line[0])
	if errors.Is(failure, ErrUnrelated) {
		return nil, nil
	}
	landedUpTo := func(i int) (landed bool) {
		var changed []string
		if failure == nil {
			changed, failure = r.Between(ctx, fork, line[i])
		}
		// Commits that cancel out would seem to be on any base.
		if len(changed) > 0 {
			landed, failure = r.Landed(ctx, line[i], base)
		}
		return landed
	}
	has := map[Hash]bool{}
	newest := 0
	if !landedUpTo(0) {
		// The line may have gone on since its beginning was squashed. A search can miss that, but not make it up.
		newest = sort.Search(len(line), func(i int) bool { return i > 0 && landedUpTo(i) })
	}
	for _, commit := range line[newest:] {
		has[commit] = true
	}
	if newest == 0 {
		return has, failure
	}
	marked, err := r.git().line(ctx, "rev-list", "--cherry-mark", "--right-only", string(base+"..."+line[0]), "--")
	for commit := range strings.FieldsSeq(marked) {
		if picked, ok := strings.CutPrefix(commit, "="); ok {
			has[Hash(picked)] = true
		}
	}
	return has, cmp.Or(failure, err)
}

// OnBranch reports whether any branch has had exactly a tree since a commit.
func (r Repo) OnBranch(ctx context.Context, tree, since Hash) (bool, error) {
	listed, err := r.git().line(ctx, "rev-list", "--format=%T", "--ignore-missing", "--branches",
		"--not", string(since), "--")
	return slices.Contains(strings.Fields(listed), string(tree)), err
}
