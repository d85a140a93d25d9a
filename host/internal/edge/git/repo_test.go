package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

// project is a repository whose user has no name, and settings and variables that would get in mam's way.
type project struct {
	git.Repo
	t    *testing.T
	root string
}

const projectLayout = `
git init -q -b main "it's \"한글\""; cd "it's \"한글\""
printf 'out/\n.env\n*.log\n' > .gitignore; echo one > a; echo two > '둘 b'
mkdir -p .agents/reports; echo old > .agents/reports/old
git add .; git commit -qm first
for hook in post-checkout reference-transaction post-index-change; do
  printf '#!/bin/sh\ntest -n "$BY_HAND" || touch "$HOME/hooked"\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
done
printf '[user]\nuseConfigOnly=true\n[color]\nui=always\n[diff]\nexternal=false\nnoprefix=true\n' > ~/.gitconfig
printf '[status]\nshowUntrackedFiles=no\n' >> ~/.gitconfig
`

const addSubmodule = `
for name in inner lib; do
  git init -q ~/$name; echo $name > ~/$name/f; git -C ~/$name add f; git -C ~/$name commit -qm first
done
git config --global protocol.file.allow always
git -C ~/lib submodule add -q ~/inner in; git -C ~/lib commit -qm inner
git submodule add -q ~/lib 'my lib'; git submodule update -q --init --recursive; git commit -qm lib
rm -rf ~/lib ~/inner
`

func newProject(t *testing.T) project {
	t.Parallel()
	root := must(filepath.EvalSymlinks(t.TempDir()))(t)
	p := project{t: t, root: root}
	p.in(root, projectLayout)
	environ := append(p.environ(), "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere", "GIT_LITERAL_PATHSPECS=1")
	p.Repo = must(git.Open(t.Context(), root+`/it's "한글"/.agents`, environ))(t)
	t.Cleanup(func() {
		if _, err := os.Stat(root + "/hooked"); err == nil {
			t.Error("a hook ran")
		}
	})
	return p
}

func (p project) environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(p.root),
	}
}

func (p project) in(dir, script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(p.environ(), "BY_HAND=1", "GIT_AUTHOR_NAME=mam", "GIT_COMMITTER_NAME=mam",
		"GIT_AUTHOR_EMAIL=mam@example.invalid", "GIT_COMMITTER_EMAIL=mam@example.invalid")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p project) sh(script string) string {
	p.t.Helper()
	return p.in(p.Dir, script)
}

func (p project) freeze() git.Snapshot {
	p.t.Helper()
	return must(p.Freeze(p.t.Context(), "refs/mam/loop/1", "round"))(p.t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		succeeds(t, err)
		return value
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v\nwant %v", got, want)
	}
}

func TestOpenAndResolveNameWhatIsMissing(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.sh("git init -q ~/new; git tag -am tag v1")
	fails(t, errOf(git.Open(ctx, p.Dir, []string{"PATH=" + p.root})), "not on PATH")
	fails(t, errOf(git.Open(ctx, p.root, p.Environ)), "not in a git repository")
	fails(t, errOf(git.Open(ctx, p.root+"/new", p.Environ)), "no commit yet")
	for _, rev := range []string{"main", "v1", ":/first"} {
		equal(t, string(must(p.Resolve(ctx, rev))(t)), p.sh("git rev-parse HEAD"))
	}
	for _, rev := range []string{"", "--all", "nothing", "HEAD:a", "^HEAD", "HEAD..HEAD", strings.Repeat("1", 40)} {
		fails(t, errOf(p.Resolve(ctx, rev)), "names no commit")
	}
}

func TestFreezeTakesAllTheWorkAndTouchesNothing(t *testing.T) {
	p := newProject(t)
	p.sh(`echo staged > a; git add a; echo edited > a; rm '둘 b'
		echo x > forced.log; git add -f forced.log; echo x > .env
		mkdir -p .mam d/.mam d/.agents/reports; echo '*' > .mam/.gitignore; git init -q d/.mam/review/x
		touch d/new d/.mam/fixture d/.agents/reports/r .agents/reports/new
		echo changed > .agents/reports/old; git add .agents`)
	const state = "cksum .git/index .git/HEAD; git for-each-ref refs/heads"
	before := p.sh(state)
	s := p.freeze()
	equal(t, p.sh(state), before)
	equal(t, p.sh("git gc -q --prune=now; git diff-tree -r -z --name-status HEAD "+string(s.Commit)),
		"M\x00.agents/reports/old\x00M\x00a\x00A\x00d/.mam/fixture\x00A\x00d/new\x00A\x00forced.log\x00D\x00둘 b\x00")
	equal(t, p.sh("git show refs/mam/loop/1:a"), "edited")
	equal(t, must(p.Tree(t.Context()))(t), s.Tree)
	equal(t, p.freeze(), s)

	p.sh("echo later > a; mkdir -p .git/refs/mam/loop; touch .git/refs/mam/loop/1.lock")
	p.freeze()
	equal(t, p.sh("git show refs/mam/loop/1:a"), "later")
	fails(t, errOf(p.Freeze(t.Context(), "refs/heads/main", "")), "refs/mam/")
}

func TestFreezeRefusesWorkThatNoHashWouldShow(t *testing.T) {
	p := newProject(t)
	p.sh(addSubmodule)
	p.freeze()
	for _, c := range [][3]string{
		{"touch 'my lib/new'", "submodule my lib", "rm 'my lib/new'"},
		{"echo edit > 'my lib/in/f'", "submodule in", "git -C 'my lib/in' checkout -q f"},
		{"git init -q d/e", "d/e in", "git -C d/e commit -q --allow-empty -m first"},
		{"git add d/e", "d/e in", "true"},
	} {
		p.sh(c[0])
		fails(t, errOf(p.Tree(t.Context())), c[1])
		p.sh(c[2])
	}
}

func TestDiffIsWholeWhateverTheSettings(t *testing.T) {
	p := newProject(t)
	p.sh("echo '* -diff' > .gitattributes; git add .; seq 20000 > '둘 b'")
	var patch strings.Builder
	succeeds(t, p.Diff(t.Context(), must(p.Resolve(t.Context(), "HEAD"))(t), p.freeze().Commit, &patch))
	if got := patch.String(); !strings.Contains(got, "+++ b/둘 b") || !strings.HasSuffix(got, "\n+20000\n") {
		t.Errorf("got %.600q", got)
	}
}

func TestLandMakesABranchAndMovesNone(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	head := p.sh("git rev-parse HEAD")
	equal(t, string(must(p.Land(ctx, "same", p.freeze(), "Nothing"))(t)), head)
	p.sh("echo work > a")
	s := p.freeze()
	p.sh("echo later > a; git commit -qam later")
	commit := must(p.Land(ctx, "완료", s, "Do the work"))(t)
	equal(t, p.sh("git log -1 --format='%T %P %s' 완료"), string(s.Tree)+" "+head+" Do the work")
	equal(t, must(p.Land(ctx, "완료", s, "Again"))(t), commit)
	fails(t, errOf(p.Land(ctx, "main", s, "")), "already exists")
	for _, name := range []string{"", "HEAD", "-f", "a b", "../mam/x"} {
		fails(t, errOf(p.Land(ctx, name, s, "")), "not a valid branch")
	}
}

const reviewer = ".mam/review/loop/reviewer"

func (p project) checkout(s git.Snapshot, setup git.Setup) string {
	p.t.Helper()
	return must(p.Checkout(p.t.Context(), p.Dir, reviewer, s.Commit, setup))(p.t)
}

func (p project) changed(path string, s git.Snapshot, want ...string) {
	p.t.Helper()
	if got := must(p.Changed(p.t.Context(), path, s.Commit))(p.t); !slices.Equal(got, want) {
		p.t.Fatalf("changed %q, want %q", got, want)
	}
}

func TestACheckoutIsPreparedAndResetForEachRound(t *testing.T) {
	p := newProject(t)
	p.sh(addSubmodule + "echo secret > .env; mkdir -p out/deep; echo dep > out/deep/dep; echo no > x.log; " +
		"echo first > gone")
	setup := git.Setup{Copy: []string{".e*", "out/", "missing"}, Command: "cat .env out/deep/dep >> out/built"}
	s := p.freeze()
	path := p.checkout(s, setup)
	equal(t, p.in(path, "git status --porcelain -uall; test ! -e x.log; cat out/built 'my lib/in/f'"),
		"secret\ndep\ninner")
	p.changed(path, s)

	p.in(path, `git checkout -qb mine; echo edit > a; git commit -qam moved; touch litter; echo edit > 'my lib/in/f'
		git update-index --assume-unchanged '둘 b'; echo hidden > '둘 b'; touch "$(git rev-parse --git-dir)/index.lock"
		echo 'gitdir: ../../../../.git' > .git`)
	p.changed(path, s, "a", "my lib/in/f", "둘 b")

	const state = "cksum .git/index .git/HEAD; git for-each-ref refs/heads"
	before := p.sh("rm gone; " + state)
	s = p.freeze()
	p.checkout(s, setup)
	p.changed(path, s)
	equal(t, p.in(path, "git status --porcelain -uall; git rev-parse HEAD; grep -c secret out/built"),
		string(s.Commit)+"\n2")
	equal(t, p.sh(state), before)
	fails(t, errOf(p.Checkout(t.Context(), p.Dir, reviewer, s.Commit, git.Setup{Command: "echo x > a"})),
		"tracked file a")
}

func TestOddLineEndsInACommitAreNoChange(t *testing.T) {
	p := newProject(t)
	p.sh(`printf 'x\r\n' > dos; git add dos
		echo 'dos text' > .gitattributes; git add .gitattributes; git commit -qm dos`)
	s := git.Snapshot{Commit: must(p.Resolve(t.Context(), "HEAD"))(t)}
	p.changed(p.checkout(s, git.Setup{}), s)
}

func TestAHalfMadeCheckoutIsFinishedOrRemoved(t *testing.T) {
	p := newProject(t)
	p.sh("git worktree add -q ~/own; mv ~/own ~/unplugged")
	s := p.freeze()
	for _, damage := range []string{
		"rm -rf .mam", "rm " + reviewer + "/.git", "rm -r .git/worktrees/mam-*/*",
		"mkdir -p " + reviewer + "/out/x; chmod 500 " + reviewer + "/out",
	} {
		p.checkout(s, git.Setup{})
		p.sh(damage)
		p.changed(p.checkout(s, git.Setup{}), s)
		p.sh(damage)
		succeeds(t, p.RemoveCheckout(t.Context(), p.Dir, reviewer))
		equal(t, p.sh("test ! -e "+reviewer+"; ls .git/worktrees"), "own")
	}
	succeeds(t, p.RemoveCheckout(t.Context(), p.Dir, reviewer))
}

func TestOthersFoldersAreLeftAlone(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	s := p.freeze()
	p.checkout(s, git.Setup{})
	p.sh("git worktree add -q .mam/own; mv .mam/review ~/moved; ln -s ~/moved .mam/review")
	for rel, why := range map[string]string{
		".mam/own": "not a checkout that mam made", reviewer: "is a link", "..": "not a path below",
		".": "not a path below",
	} {
		fails(t, errOf(p.Checkout(ctx, p.Dir, rel, s.Commit, git.Setup{})), why)
		fails(t, p.RemoveCheckout(ctx, p.Dir, rel), why)
	}
	equal(t, p.sh("cat .mam/own/a "+reviewer+"/a"), "one\none")
}

func TestAWorktreeThatHoldsWorkIsKept(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	moved := git.Worktree{Path: p.root + "/shelf/two", Branch: "mam/moved", Base: must(p.Resolve(ctx, "HEAD"))(t)}
	succeeds(t, p.EnsureWorktree(ctx, moved, git.Setup{}))
	p.sh(addSubmodule)
	w := git.Worktree{Path: p.root + "/shelf/one", Branch: "mam/one", Base: must(p.Resolve(ctx, "HEAD"))(t)}
	succeeds(t, p.EnsureWorktree(ctx, w, git.Setup{}))
	for _, c := range [][3]string{
		{"touch new", "untracked", "rm new"},
		{"echo x > a; git add a; echo one > a", "uncommitted", "git add a"},
		{"git update-index --assume-unchanged a; echo x > a", "uncommitted", "echo one > a"},
		{"git init -q out/clone", "out/clone", "rm -rf out/clone"},
		{"git checkout -q --detach; git commit -q --allow-empty -m x", "not merged", "git checkout -q mam/one"},
		{"cd 'my lib'; echo x > f; git stash -q", "submodule my lib", "git -C 'my lib' stash drop"},
		{"git commit -q --allow-empty -m x; git branch mam/two", "not merged", "git branch merged"},
	} {
		p.in(w.Path, c[0])
		succeeds(t, p.EnsureWorktree(ctx, w, git.Setup{Command: "false"}))
		fails(t, p.RemoveWorktree(ctx, w), c[1])
		p.in(w.Path, c[2])
	}
	p.sh("git worktree move ~/shelf/two ~/moved")
	fails(t, p.RemoveWorktree(ctx, moved), "was moved")
	succeeds(t, p.RemoveWorktree(ctx, w))
	succeeds(t, p.RemoveWorktree(ctx, w))
	equal(t, p.sh("ls ~/shelf; git worktree remove ~/moved; test ! -e .git/worktrees; "+
		"git for-each-ref refs/heads/mam/one"), "")
}

func TestAGitThatIsTooOldIsNamed(t *testing.T) {
	p := newProject(t)
	for version, old := range map[string]bool{
		"2.30.2": true, "1.99.0": true, "2.31.0": false, "2.39.5 (Apple Git-154)": false, "3.0.0": false,
	} {
		p.sh("mkdir -p ~/bin; printf '#!/bin/sh\necho \"git version " + version + "\"' > ~/bin/git; chmod +x ~/bin/git")
		environ := []string{"PATH=" + p.root + "/bin"}
		if old {
			fails(t, errOf(git.Open(t.Context(), p.Dir, environ)), "install 2.31")
		} else {
			equal(t, must(git.Version(t.Context(), environ))(t), version)
		}
	}
}
