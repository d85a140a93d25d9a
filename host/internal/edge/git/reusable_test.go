package git_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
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
	out := p.sh(script + "\ngit add -A; git commit -q --allow-empty -m next; git rev-parse HEAD")
	return git.Hash(out[strings.LastIndexByte(out, '\n')+1:])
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

func TestFilesFoldersAndLinksMayTakeEachOthersPlaces(t *testing.T) {
	p := newProject(t)
	p.sh("mkdir ~/outside; echo mine > ~/outside/f")
	base := p.commit("mkdir -p d e/deep; echo x > d/f; echo x > e/deep/f; echo x > run; ln -s a link; echo x > ':(x)*'")
	s, other := p.slot(), p.claim("two")
	before := s.sh(allFiles)
	s.sh(`rm -r a d e link; mkdir a link; echo x > a/f; echo x > link/f; ln -s ~/outside d; echo x > e; chmod +x run
		echo y > ':(x)*'`)
	frozen := s.freeze(base)
	equal(t, p.since(base, frozen.Commit), "M :(x)*,D a,A a/f,A d,D d/f,A e,D e/deep/f,D link,A link/f,M run")
	other.reset(base)
	other.reset(frozen.Commit)
	equal(t, other.sh(allFiles+"; test -x run; git status --porcelain"), s.sh(allFiles))
	for _, s := range []slot{s, other} {
		s.reset(base)
		equal(t, s.sh(allFiles+"; test ! -x run; git status --porcelain"), before)
	}
	equal(t, p.sh("cat ~/outside/*"), "mine")
}

func TestADamagedReusableCheckoutIsMadeAgain(t *testing.T) {
	p := newProject(t)
	base, s := p.head(), p.slot()
	for _, damage := range []string{
		`rm -rf "$PWD"`, `rm -rf "$PWD" "$own"`, `rm -rf "$own"`, `rm -rf "$own"/*`, `echo junk > "$own/HEAD"`,
		`echo junk > "$own/mam-index"; touch "$own/mam-index.lock"`, `rm .git "$own/mam-index"`,
		"echo junk > ../.one.json", "git checkout -q --orphan none; git rm -qrf .",
	} {
		s.sh("own=$(git rev-parse --absolute-git-dir); echo two > a; touch new; " + damage)
		s.reset(base)
		equal(t, damage+s.sh("git status --porcelain -uall; cat a")+s.changed(), damage+"one")
	}
	s.sh(`rm -rf "$PWD"`)
	fails(t, errOf(s.Changed(t.Context())), "no longer there")
	fails(t, errOf(s.Freeze(t.Context(), "refs/mam/x", "", base)), "no longer there")

	p.sh("mkdir ~/shelf/mine; echo notes > ~/shelf/mine/a; ln -s mine ~/shelf/link")
	fails(t, p.claim("mine").Reset(t.Context(), base, base), "not a checkout that mam made")
	fails(t, p.claim("link").Reset(t.Context(), base, base), "is a link")
	equal(t, p.sh("cat ~/shelf/mine/*"), "notes")
}

func TestAResetFollowsAChangeOfAttributes(t *testing.T) {
	p := newProject(t)
	plain, s := p.head(), p.slot()
	s.reset(p.commit("echo 'a eol=crlf' > .gitattributes"))
	equal(t, s.sh("touch a; cat a; echo ."), "one\r\n.")
	equal(t, s.changed(), "")
	equal(t, s.work(), "")
	s.reset(plain)
	equal(t, s.sh("cat a; echo ."), "one\n.")
}

func TestAnEditIsSeenRightAfterAResetOfManyFiles(t *testing.T) {
	p := newProject(t)
	p.sh(`blob=$(git rev-parse :a); seq 2000 | sed "s/.*/100644 $blob	many\/&/" | git update-index --index-info
		git commit -qm many`)
	s := p.slot()
	succeeds(t, os.WriteFile(s.Path+"/many/999", []byte("two\n"), 0o644))
	equal(t, s.changed(), "many/999")
}

func TestWorkThatCannotBeFrozenIsUnfit(t *testing.T) {
	if !isPlainUser(t) {
		return
	}
	p := newProject(t)
	base, s := p.head(), p.slot()
	const clone = "git init -q $d; git -C $d commit -q --allow-empty -m mine"
	for _, c := range [][2]string{
		{"dd if=/dev/null of=dump bs=1048576 seek=65", "dump (65 MiB)"},
		{"d=deep/clone; " + clone + "; git add deep", "deep/clone in"},
		{"rm a; d=a; " + clone, "embedded"},
		{"mkdir shut; touch shut/f; chmod 0 shut", "shut/"},
		{"chmod 0 .agents", ".agents/"},
		{"echo two > a; chmod 0 a", "Permission denied"},
		{"rm a; mkfifo a", "unsupported"},
		{"mkdir 'git~1'; touch 'git~1/f'", "git~1/f"},
	} {
		s.sh(c[0])
		is[*git.UnfitError](t, errOf(s.Freeze(t.Context(), "refs/mam/x", "", base)), c[1])
		// None of it is held against the next task.
		s.reset(base)
		equal(t, s.work(), "")
	}
	s.sh("rm .git; d=.; " + clone + "; d=.agents; " + clone + "; echo new > .agents/reports/old")
	s.reset(base)
	equal(t, s.sh("git status --porcelain; cat .agents/reports/old"), "old")
	equal(t, p.sh("find ~/shelf/.one.kept -name .git | grep -c ."), "4")
	fails(t, errOf(s.Freeze(t.Context(), "refs/heads/main", "", base)), "refs/mam/")
}

func TestAResetDeletesNothingInAMountedFolder(t *testing.T) {
	if !mayMount(t) {
		return
	}
	p := newProject(t)
	p.sh("mkdir -p ~/data/reports; echo rows > ~/data/reports/old; echo rows > ~/data/table")
	base, s := p.head(), p.slot()
	for _, at := range []string{".agents", ".agents/reports", "new/deep", "."} {
		s.sh("mkdir -p " + at + "; mount --bind ~/data " + at)
		err := s.Reset(t.Context(), base, base)
		p.sh("umount ~/shelf/one/" + at)
		fails(t, err, "mount")
		equal(t, p.in(p.root+"/data", allFiles+"; cat reports/old"), "reports reports/old table\nrows")
	}
	s.sh("mkdir out; mount --bind ~/data out")
	defer s.sh("umount out")
	s.reset(base)
}

func TestASubmodulesNewCommitsOutliveAReusableCheckout(t *testing.T) {
	p := newProject(t)
	bare := p.head()
	p.sh(addSubmodule + "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),absent; git commit -qm absent")
	base, s := p.head(), p.claim("one")
	s.reset(bare)
	s.reset(base)
	s.sh("echo edit > 'my lib/f'")
	equal(t, s.changed(), "my lib/f")
	is[*git.UnfitError](t, errOf(s.Freeze(t.Context(), "refs/mam/x", "", base)), "uncommitted")
	s.sh("git -C 'my lib' commit -qam edit")
	frozen := s.freeze(base)
	equal(t, p.since(base, frozen.Commit), "M my lib")
	s.reset(bare)
	s.sh("test ! -e 'my lib'; test ! -e ../.one.kept; rm -rf \"$(git rev-parse --git-dir)\"")
	s.reset(frozen.Commit)
	equal(t, s.sh("cat 'my lib/f' 'my lib/in/f'; touch absent/stray"), "edit\ninner")
	s.reset(frozen.Commit)
	equal(t, s.freeze(base).Tree, frozen.Tree)
}

func TestASparsePartialCloneHasWhatTheWorkHasChanged(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.commit("mkdir in far big; echo x > in/f; echo x > far/f; echo x > far/g; seq 99999 > big/f")
	whole := must(p.Size(ctx, p.head()))(t)
	p.sh(`git config uploadpack.allowFilter true; git clone -q --filter=blob:none --no-checkout "file://$PWD" ~/thin
		cd ~/thin; git sparse-checkout init --cone; git sparse-checkout set in; git checkout -q main`)
	p.Dir = p.root + "/thin"
	const lacking = "git rev-list --objects --missing=print HEAD | grep -c '^?'"
	base, s, other := p.head(), p.slot(), p.claim("two")
	if thin := must(p.Size(ctx, base))(t); whole < 588_888 || whole > 700_000 || thin == 0 || thin > 100_000 {
		t.Errorf("the whole takes %d bytes, and a part of it %d", whole, thin)
	}
	s.sh("test ! -e far; mkdir far; echo y > far/f; echo y > far/new")
	equal(t, s.changed(), "far/f")
	frozen := s.freeze(base)
	equal(t, p.since(base, frozen.Commit), "M far/f,A far/new")
	succeeds(t, other.Show(ctx, base, frozen.Commit))
	succeeds(t, s.Reset(ctx, base, frozen.Commit))
	for _, s := range []slot{s, other} {
		equal(t, s.sh("ls far")+s.changed(), "f\nnew")
		equal(t, s.freeze(base).Tree, frozen.Tree)
		s.reset(base)
		equal(t, s.sh("test ! -e far; git status --porcelain")+s.work(), "")
	}
	ours := p.commit("echo z > in/f")
	equal(t, p.since(ours, must(s.Merge(ctx, base, ours, frozen.Commit))(t).Tree), "M far/f,A far/new")
	rival := p.commit("git sparse-checkout add far; echo z > far/f")
	p.sh("git sparse-checkout set in")
	m := must(s.Merge(ctx, base, rival, frozen.Commit))(t)
	equal(t, p.since(rival, m.Tree), "M far/f,A far/new")
	equal(t, strings.Join(must(p.Marked(ctx, m.Tree, m.Conflicts))(t), ","), "far/f")
	equal(t, p.sh(lacking), "2")
}

func TestAClaimLastsAsLongAsTheGitOfAKilledHolder(t *testing.T) {
	const marker = "HOLDER_OF"
	if dir := os.Getenv(marker); dir != "" {
		p := project{t: t, root: filepath.Dir(dir)}
		p.Repo = git.Repo{Dir: dir, Environ: p.environ()}
		p.slot()
	}
	p := newProject(t)
	claim := func() error {
		c, err := p.Claim(t.Context(), p.root+"/shelf", "one")
		if err == nil {
			c.Release()
		}
		return err
	}
	held := p.claim("one")
	equal(t, errors.Is(claim(), git.ErrClaimed), true)
	held.Release()

	p.commit(`echo 'a filter=slow' > .gitattributes; mkfifo ~/gate
		git config filter.slow.smudge 'if test -p ~/gate; then cat ~/gate; fi; cat'`)
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), marker+"="+p.Dir)
	succeeds(t, holder.Start())
	var gate *os.File
	equal(t, proc.Poll(t.Context(), time.Minute, func() bool {
		gate, _ = os.OpenFile(p.root+"/gate", os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return gate != nil
	}), true)
	defer gate.Close()
	succeeds(t, holder.Process.Kill())
	fails(t, holder.Wait(), "killed")
	equal(t, errors.Is(claim(), git.ErrClaimed), true)
	succeeds(t, errors.Join(os.Remove(gate.Name()), gate.Close()))
	equal(t, proc.Poll(t.Context(), time.Minute, func() bool { return claim() == nil }), true)
	fails(t, errOf(p.claim("one").Changed(t.Context())), "half made")
}
