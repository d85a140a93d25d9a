package git_test

import (
	"errors"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

// slot is a claimed checkout in a project.
type slot struct {
	*git.Reusable
	p project
}

func (p project) claim(name string) slot {
	p.t.Helper()
	c := must(p.Claim(p.t.Context(), p.root+"/shelf", name))(p.t)
	p.t.Cleanup(c.Release)
	return slot{c, p}
}

// slot returns a checkout of HEAD.
func (p project) slot() slot {
	p.t.Helper()
	s := p.claim("one")
	s.reset(p.head())
	return s
}

func (s slot) reset(commit git.Hash) {
	s.p.t.Helper()
	succeeds(s.p.t, s.Reset(s.p.t.Context(), commit, commit))
}

func (s slot) sh(script string) string {
	s.p.t.Helper()
	return s.p.in(s.Path, script)
}

func (s slot) changed() string {
	s.p.t.Helper()
	return strings.Join(must(s.Changed(s.p.t.Context()))(s.p.t), ",")
}

func (s slot) freeze(parent git.Hash) git.Snapshot {
	s.p.t.Helper()
	return must(s.Freeze(s.p.t.Context(), "refs/mam/task/t1", "work", parent))(s.p.t)
}

// work freezes the checkout, and says how that differs from the project's HEAD.
func (s slot) work() string {
	s.p.t.Helper()
	return s.p.since("HEAD", s.freeze(s.p.head()).Commit)
}

func (p project) since(from, to git.Hash) string {
	p.t.Helper()
	diff := p.sh("git -c core.quotePath=false diff-tree -r --name-status " + string(from+" "+to))
	return strings.NewReplacer("\t", " ", "\n", ",").Replace(diff)
}

// commit runs a script in the user's checkout, and commits what it has done.
func (p project) commit(script string) git.Hash {
	p.t.Helper()
	return git.Hash(p.sh(script + "\ngit add -A; git commit -q --allow-empty -m next; git rev-parse HEAD"))
}

func is[E error](t *testing.T, err error, words string) {
	t.Helper()
	fails(t, err, words)
	if _, ok := errors.AsType[E](err); !ok {
		t.Fatalf("got a %T, want a %T: %v", err, *new(E), err)
	}
}

const (
	usersState = "cksum .git/index .git/HEAD; git for-each-ref refs/heads refs/stash"
	allFiles   = "echo $(find . -name .git -prune -o ! -name . -print | LC_ALL=C sort | cut -c3-)"
)

func TestAReusableCheckoutBelievesNothingThatAnAgentDidToGit(t *testing.T) {
	p := newProject(t)
	base, s := p.head(), p.slot()
	equal(t, s.changed(), "")
	s.sh(`git checkout -qb mine; echo edit > a; git commit -qam moved
		git update-index --assume-unchanged '둘 b'; echo TWO > '둘 b'
		mkdir -p out new/out .mam empty; touch out/kept new/out/kept new/file forced.log .mam/job .agents/reports/r
		git add -f forced.log; mkdir hid; echo secret > hid/.gitignore; touch hid/secret
		private=$(git rev-parse --git-dir); touch "$private/index.lock"; git rev-parse HEAD > "$private/MERGE_HEAD"
		echo 'gitdir: /nowhere' > .git`)
	const state = usersState + "; cksum .git/worktrees/*/index"
	before := p.sh(state)
	s.Release()
	s = p.claim("one")
	equal(t, s.changed(), "a,둘 b")
	frozen := s.freeze(base)
	equal(t, p.since(base, frozen.Commit), "M a,A hid/.gitignore,A new/file,M 둘 b")
	equal(t, p.sh("git log -1 --format='%T %P' refs/mam/task/t1"), string(frozen.Tree+" "+base))
	equal(t, p.sh(state), before)

	before = p.sh(usersState)
	s.reset(base)
	equal(t, s.sh(allFiles),
		".agents .agents/reports .agents/reports/old .gitignore a forced.log new new/out new/out/kept out out/kept 둘 b")
	equal(t, s.sh("git status --porcelain -b -uall; git rev-parse HEAD; git rev-parse -q --verify MERGE_HEAD || cat a"),
		"## HEAD (no branch)\n"+string(base)+"\none")

	succeeds(t, s.Reset(t.Context(), base, frozen.Tree))
	equal(t, s.sh("git -c core.quotePath=false status --porcelain -uall"),
		"M a\n M \"둘 b\"\n?? hid/.gitignore\n?? new/file")
	equal(t, s.changed(), "")
	equal(t, s.freeze(base).Tree, frozen.Tree)
	equal(t, p.sh(usersState), before)
}
