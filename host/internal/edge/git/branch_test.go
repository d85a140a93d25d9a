package git_test

import (
	"errors"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

func TestABranchMovesOnlyFromWhereItWasSeen(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	first := p.head()
	second := must(p.Commit(ctx, must(p.TreeOf(ctx, first))(t), "Second", first))(t)
	succeeds(t, p.MoveBranch(ctx, "mam/next", "", first, "begin"))
	for _, from := range []git.Hash{"", second} {
		equal(t, errors.Is(p.MoveBranch(ctx, "mam/next", from, second, "stale"), git.ErrMoved), true)
	}
	succeeds(t, p.MoveBranch(ctx, "mam/next", first, second, "merge\nt1"))
	equal(t, p.sh("git log -g --format=%gs mam/next"), "merge t1\nbegin")
	tips := must(p.Tips(ctx, "mam", "mam/next", "m*", "main"))(t)
	tree := must(p.TreeOf(ctx, first))(t)
	equal(t, [4]git.Snapshot(tips), [4]git.Snapshot{1: {Commit: second, Tree: tree}, 3: {Commit: first, Tree: tree}})
	is[*git.CheckedOutError](t, p.MoveBranch(ctx, "main", first, second, ""), "switch --detach")
	succeeds(t, p.FastForward(ctx, "main", first, second))
	equal(t, p.head(), second)
}
