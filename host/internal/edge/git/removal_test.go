package git_test

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

// unshared runs the test again in new namespaces, and reports whether this is that second run.
func unshared(t *testing.T, flags ...string) bool {
	const marker = "UNSHARED_TEST"
	if os.Getenv(marker) == t.Name() {
		return true
	}
	t.Parallel()
	if out, err := exec.Command("unshare", append(flags, "true")...).CombinedOutput(); err != nil {
		t.Skipf("this system gives a test no namespace of its own: %v: %s", err, out)
	}
	again := exec.CommandContext(t.Context(), "unshare",
		slices.Concat(flags, []string{os.Args[0], "-test.run=^" + t.Name() + "$"})...)
	again.Env = append(os.Environ(), marker+"="+t.Name())
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return false
}

func mayMount(t *testing.T) bool { return unshared(t, "--map-root-user", "--mount") }

func isPlainUser(t *testing.T) bool {
	return os.Geteuid() != 0 || unshared(t, "--map-user=1000", "--map-group=1000")
}

func (p project) worktree(setup git.Setup) git.Worktree {
	p.t.Helper()
	w := git.Worktree{Path: p.root + "/shelf/one", Branch: "mam/one", Base: p.head()}
	succeeds(p.t, p.EnsureWorktree(p.t.Context(), w, setup))
	return w
}

func (p project) head() git.Hash { return must(p.Resolve(p.t.Context(), "HEAD"))(p.t) }

func TestNothingIsDeletedInAFolderThatIsMountedInACheckout(t *testing.T) {
	if !mayMount(t) {
		return
	}
	p, ctx := newProject(t), t.Context()
	p.sh("mkdir -p ~/dataset out; echo rows > ~/dataset/table; echo copied > out/table")
	intact := func() {
		t.Helper()
		equal(t, p.sh("ls ~/dataset; cat ~/dataset/table"), "table\nrows")
	}
	mount := git.Setup{Command: "mkdir out && mount --bind ~/dataset out"}

	w := p.worktree(mount)
	fails(t, p.RemoveWorktree(ctx, w), "mount")
	intact()
	// The refusal has left it whole, and still guarded.
	p.in(w.Path, "umount out; touch .env; mount --bind ~/dataset/table .env")
	fails(t, p.RemoveWorktree(ctx, w), "mount point")
	p.in(w.Path, "umount .env; test -f a; echo work > new")
	succeeds(t, p.EnsureWorktree(ctx, w, git.Setup{}))
	fails(t, p.RemoveWorktree(ctx, w), "new")

	failed := git.Worktree{Path: p.root + "/shelf/two", Branch: "mam/two", Base: w.Base}
	fails(t, p.EnsureWorktree(ctx, failed, git.Setup{Command: mount.Command + " && false"}), "mount")
	intact()
	p.in(failed.Path, "umount out")

	s := p.freeze()
	path := p.checkout(s, mount)
	defer p.in(path, "umount out")
	fails(t, p.RemoveCheckout(ctx, p.Dir, reviewer), "mount")
	fails(t, errOf(p.Checkout(ctx, p.Dir, reviewer, s.Commit, git.Setup{Copy: []string{"out"}})), "mount")
	intact()
	// The next round no longer ignores the folder, and the one after tracks a file in it.
	p.sh("mv out ~/out; : > .gitignore")
	p.checkout(p.freeze(), git.Setup{})
	p.sh("mv ~/out out")
	fails(t, errOf(p.Checkout(ctx, p.Dir, reviewer, p.freeze().Commit, git.Setup{})), "mount")
	intact()
}

func TestWhatCannotBeReadIsKept(t *testing.T) {
	if !isPlainUser(t) {
		return
	}
	p := newProject(t)
	w := p.worktree(git.Setup{})
	for _, folder := range []string{"work", "out"} {
		for _, mode := range []string{"0", "300", "400"} {
			p.in(w.Path, "mkdir "+folder+"; echo notes > "+folder+"/notes; chmod "+mode+" "+folder)
			fails(t, p.RemoveWorktree(t.Context(), w), folder)
			p.in(w.Path, "chmod 700 "+folder+"; rm "+folder+"/notes; rmdir "+folder+"; test -f a")
		}
	}
	p.in(w.Path, "mkdir -p out/cache; touch out/cache/x; chmod 500 out/cache out")
	succeeds(t, p.RemoveWorktree(t.Context(), w))
}

func TestAWorktreeThatGitOrTheDeleterWouldRefuseIsKept(t *testing.T) {
	p := newProject(t)
	p.sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),absent; git commit -qm submodule")
	w := p.worktree(git.Setup{})
	for _, c := range [][3]string{
		{"git worktree lock --reason 'on a stick' .", "on a stick", "git worktree unlock ."},
		{"mkdir -p lib/.mam; touch lib/.mam/notes", "lib/.mam/notes", "rm -r lib"},
		{"git init -q --bare out/backup", "out/backup", "rm -r out"},
		{"echo notes > absent/notes", "absent", "rm absent/notes"},
		{
			"echo edit > a; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --autostash HEAD", "rebase",
			"git rebase --abort; git checkout a",
		},
	} {
		p.in(w.Path, c[0])
		fails(t, p.RemoveWorktree(t.Context(), w), c[1])
		p.in(w.Path, c[2])
	}
	p.sh("git worktree lock ~/shelf/one; mv ~/shelf ~/unplugged")
	fails(t, p.RemoveWorktree(t.Context(), w), "locked")
	fails(t, p.EnsureWorktree(t.Context(), w, git.Setup{}), "locked")
	p.sh("mv ~/unplugged ~/shelf; git worktree unlock ~/shelf/one")
	succeeds(t, p.RemoveWorktree(t.Context(), w))
}

func TestAReviewersCheckoutNeverTakesARepositoryOrALockWithIt(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	s := p.freeze()
	path := p.checkout(s, git.Setup{})
	p.in(path, "git init -q deep/clone; echo mine > deep/clone/f; mkdir -p litter/x; touch litter/x/f")
	p.checkout(s, git.Setup{})
	fails(t, p.RemoveCheckout(ctx, p.Dir, reviewer), "deep/clone")
	equal(t, p.in(path, "ls . deep | tr '\n' ' '; cat deep/clone/f"), ".: a deep 둘 b  deep: clone mine")

	p.in(path, "rm -rf deep; git worktree lock .")
	fails(t, p.RemoveCheckout(ctx, p.Dir, reviewer), "locked")
	p.in(path, "git worktree unlock .; rm .git; git init -q; git commit -q --allow-empty -m mine")
	fails(t, errOf(p.Checkout(ctx, p.Dir, reviewer, s.Commit, git.Setup{})), "git")
	fails(t, p.RemoveCheckout(ctx, p.Dir, reviewer), "git")
	equal(t, p.in(path, "git log --format=%s"), "mine")
}

func TestAFolderThatGitCannotReadIsNotFrozenWithoutItsFiles(t *testing.T) {
	if !isPlainUser(t) {
		return
	}
	p := newProject(t)
	p.sh("mkdir work out; touch work/notes; chmod 0 work out")
	defer p.sh("chmod 700 out")
	fails(t, errOf(p.Tree(t.Context())), "work/")
	p.sh("chmod 700 work")
	p.freeze()
}

func TestWhatOnlyAWorktreesSubmoduleHoldsIsKept(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.sh(addSubmodule)
	w := p.worktree(git.Setup{})
	p.in(w.Path, "git -C 'my lib' worktree add -q --detach ~/outside")
	fails(t, p.RemoveWorktree(ctx, w), "worktrees of its own")
	p.in(w.Path, "git -C 'my lib' worktree remove ~/outside; git -C 'my lib' commit -q --allow-empty -m only; "+
		"mv ~/shelf/one ~/moved")
	fails(t, p.RemoveWorktree(ctx, w), "git worktree repair")
	p.sh("rm -rf ~/moved; git worktree prune")
	succeeds(t, p.RemoveWorktree(ctx, w))
}
