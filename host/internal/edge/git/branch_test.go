package git_test

import (
	"errors"
	"strings"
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

func TestOnlyTheLockOfTheSameMoveIsRemoved(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	first, second := p.head(), p.commit("git branch next")
	const lock = ".git/refs/heads/next.lock"
	for _, foreign := range []string{": > ", "echo " + string(first) + " > "} {
		p.sh(foreign + lock)
		fails(t, p.MoveBranch(ctx, "next", first, second, ""), "next.lock")
	}
	p.sh("echo " + string(second) + " > " + lock)
	succeeds(t, p.MoveBranch(ctx, "next", first, second, ""))

	// This git dies in the instant between making its lock and writing in it.
	p.sh("mkdir ~/bin; printf '#!/bin/sh\n: > " + lock + "; kill -9 $$\n' > ~/bin/git; chmod +x ~/bin/git")
	dying := git.Repo{Dir: p.Dir, Environ: []string{"PATH=" + p.root + "/bin"}}
	fails(t, dying.MoveBranch(ctx, "next", second, first, ""), "killed")
	succeeds(t, p.MoveBranch(ctx, "next", second, first, ""))
	equal(t, p.sh("git rev-parse next; ls .git | grep mam || true"), string(first))
}

func TestABranchIsNotFreeWhileAnyWorktreeWillReturnToIt(t *testing.T) {
	p := newProject(t)
	p.commit("git branch old; echo two > a")
	p.commit("echo three > a")
	p.sh("git branch next; git worktree add -q --detach ~/other; git symbolic-ref refs/heads/alias refs/heads/next")
	for _, c := range [][3]string{
		{"git checkout -q next", "other switch --detach", "git checkout -q --detach"},
		{"git symbolic-ref HEAD refs/heads/alias", "switch", "git checkout -q --detach"},
		{"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi old next", "rebase", "git rebase --quit"},
		{"git checkout -q next; git bisect start next old", "bisect", "git bisect reset old"},
		{"git checkout -q next; mv ~/other ~/gone", "worktree prune", ""},
	} {
		succeeds(t, p.CheckFree(t.Context(), "next"))
		p.in(p.root+"/other", c[0])
		is[*git.CheckedOutError](t, p.CheckFree(t.Context(), "next"), c[1])
		if c[2] != "" {
			p.in(p.root+"/other", c[2])
		}
	}
	p.sh("git clone -q --bare . ~/bare; git -C ~/bare worktree add -q --detach ~/beside")
	p.Dir = p.root + "/beside"
	succeeds(t, p.CheckFree(t.Context(), "main"))
	equal(t, must(p.Branch(t.Context()))(t), "")
}

func TestNamesAndCommitsThatCannotBeUsedAreToldApart(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	first, second := p.head(), p.commit("git branch mam; git branch a/b/c; git tag main")
	p.sh("git symbolic-ref refs/heads/alias refs/heads/none")
	for name, why := range map[string]string{
		"mam/next": "branch mam:", "a/b": "branch a/b/c", "MAIN": "branch main", "alias": "another name",
		"a..b": "valid",
	} {
		fails(t, p.CheckBranch(ctx, name), why)
	}
	succeeds(t, errors.Join(p.CheckBranch(ctx, "mam"), p.CheckBranch(ctx, "a/b/cd")))
	equal(t, must(p.Branch(ctx))(t), "main")
	missing := git.Hash(strings.Repeat("1", 40))
	equal(t, must(p.Contains(ctx, second, first))(t), true)
	equal(t, must(p.Contains(ctx, first, second))(t), false)
	equal(t, must(p.Contains(ctx, first, missing))(t), false)
	fails(t, errOf(p.Contains(ctx, missing, first)), "1111")
}

func TestAFastForwardSparesAllThatIsUncommitted(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	from := p.head()
	to := p.commit("git checkout -q --detach; echo two > a; echo x > new; echo x > .env; echo x > out; git add -f .env")
	p.sh(`git checkout -q main; git config merge.autoStash true; git config merge.ff false; git config pull.twohead ours
		git config branch.main.mergeOptions '--squash --autostash'; git config merge.verifySignatures true
		echo staged > '둘 b'; git add .; echo edited > '둘 b'; touch untracked`)
	const state = "git --no-optional-locks status --porcelain -b -uall --ignored; git diff HEAD --no-ext-diff; " +
		"git show-ref"
	for _, c := range [][3]string{
		{"echo mine > a", "\ta\n", "echo one > a"},
		{"rm a", "a, which", "echo one > a"},
		{"echo mine > new", "\tnew\n", "rm new"},
		{"echo secret > .env", "\t.env\n", "rm .env"},
		{"mkdir out; echo built > out/f", "\tout\n", "rm -r out"},
	} {
		before := p.sh(c[0] + "; " + state)
		fails(t, p.FastForward(ctx, "main", from, to), c[1])
		equal(t, p.sh(state+"; "+c[2]), before)
	}
	fails(t, p.FastForward(ctx, "main", to, from), "no fast-forward")
	equal(t, errors.Is(p.FastForward(ctx, "main", to, to), git.ErrMoved), true)
	succeeds(t, p.FastForward(ctx, "main", from, to))
	equal(t, p.sh("git rev-parse main; cat a '둘 b' untracked; git show ':둘 b'"), string(to)+"\ntwo\nedited\nstaged")
}

func TestACommitHasTheUsersNameAndSignature(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	head := p.head()
	tree := must(p.TreeOf(ctx, head))(t)
	equal(t, p.HasIdentity(ctx), false)
	p.sh(`git config user.name Owner; git config user.email owner@example.invalid; git config commit.gpgSign true
		git config gpg.program false`)
	equal(t, p.HasIdentity(ctx), true)
	is[*git.SigningError](t, errOf(p.Commit(ctx, tree, "Work", head)), "commit.gpgSign false")
	_, blamed := errors.AsType[*git.SigningError](errOf(p.Commit(ctx, tree, "Work", tree)))
	equal(t, blamed, false)
	p.sh(`cat > ~/sign <<-'END'
		#!/bin/sh
		cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo sealed
		END
		chmod +x ~/sign; git config gpg.program ~/sign`)
	commit := must(p.Commit(ctx, tree, "Work", head))(t)
	equal(t, p.sh("git cat-file commit "+string(commit)+" | grep -c -e '^gpgsig sealed' -e ' Owner <'"), "3")
}
