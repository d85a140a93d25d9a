package review_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/action/skills"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/loop"
)

// origin makes a repository to clone, with a file at the top and one in each of two folders.
const origin = `git init -q -b main ~/origin
(cd ~/origin; mkdir in out; echo one > top; echo in > in/f; echo out > out/f
git add .; git commit -qm first; git config uploadpack.allowFilter true)
`

const clone = origin + "git clone -q ~/origin .\n"

// passes runs a loop whose reviewer passes the work only if a command succeeds in its checkout, as it must.
func (s *stage) passes(create, check string) {
	s.t.Helper()
	s.review = `cd "$checkout" && ` + check + " || exit"
	s.run(create).is(loop.Passed)
}

// inWorktree gives the creator a worktree such as a session gets, and returns what removes it.
func (s *stage) inWorktree() (remove func()) {
	s.t.Helper()
	repo, err := git.Open(s.t.Context(), s.folder, s.environ)
	succeeds(s.t, err)
	head, err := repo.Resolve(s.t.Context(), "HEAD")
	succeeds(s.t, err)
	worktree := git.Worktree{Path: filepath.Join(s.home, "worktrees", "c"), Branch: "mam/c", Base: head}
	succeeds(s.t, repo.EnsureWorktree(s.t.Context(), worktree, git.Setup{}))
	s.request.Folder = worktree.Path
	return func() { succeeds(s.t, repo.RemoveWorktree(s.t.Context(), worktree)) }
}

func TestASparseCheckoutLandsWhatWasWrittenOutsideItsCone(t *testing.T) {
	s := newStage(t, clone+"git sparse-checkout init --cone; git sparse-checkout set in")
	s.passes("mkdir far out; echo new > far/f; echo edited > out/f", "grep new far/f")
	s.prints("git diff --name-status HEAD "+s.head(), "A\tfar/f\nM\tout/f")
}

func TestABloblessSparseCloneNeedsNoRemote(t *testing.T) {
	s := newStage(t, origin+`git clone -q --filter=blob:none --sparse "file://$HOME/origin" .
		git sparse-checkout set in; mv ~/origin ~/away`)
	remove := s.inWorktree()
	s.passes("test -f in/f && mkdir far && echo new > far/f", "cat far/f in/f top")
	s.prints("git diff --name-status HEAD "+s.head(), "A\tfar/f")
	s.in(s.loop.Checkout).sh("rm -r far")
	remove()
}

func TestABloblessCloneFetchesWhatADiffNeeds(t *testing.T) {
	s := newStage(t, origin+`(cd ~/origin; echo two > top; git commit -qam second)
		git clone -q --filter=blob:none "file://$HOME/origin" .`)
	s.passes("touch new", "true")
	s.request.Base = "HEAD~"
	s.passes("", "true")
	if diff := s.diff(); !strings.Contains(diff, "-one\n+two") {
		t.Errorf("the work is %s", diff)
	}
}

func TestAnUnlockedGitCryptRepositoryIsReadableInEveryCheckout(t *testing.T) {
	if _, err := exec.LookPath("git-crypt"); err != nil {
		t.Skip("git-crypt is not installed")
	}
	s := newStage(t, `git init -q; git-crypt init; echo 'secret filter=git-crypt' > .gitattributes
		echo plain > secret; git add .; git commit -qm first`)
	remove := s.inWorktree()
	s.passes("grep plain secret && echo text >> secret", "grep text secret")
	s.prints("git cat-file blob "+s.head()+":secret | grep -ac GITCRYPT", "1")
	s.prints("git cat-file --filters "+s.head()+":secret", "plain\ntext")
	s.in(s.loop.Checkout).sh("git checkout -q secret")
	remove()
	s.prints("ls .git/git-crypt/keys", "default")
}

func TestALoopUsesItsCallersGitSettingsAndNotItsSupervisors(t *testing.T) {
	s := newStage(t, clone+`echo token > .private; echo .private > ~/ignored
		git config --file ~/settings core.excludesFile ~/ignored`)
	caller := s.loops
	caller.Environ = s.with("GIT_CONFIG_GLOBAL=" + s.home + "/settings").environ
	s.create = "touch new"
	l, _, err := caller.Start(t.Context(), s.request)
	succeeds(t, err)
	s.tick(l.ID).is(loop.Passed)
	s.prints("git diff --name-only HEAD "+s.head(), "new")
}

func TestACommitInAWorktreesSubmoduleLandsWithTheBranch(t *testing.T) {
	s := newStage(t, origin+`git init -q; git -c protocol.file.allow=always submodule -q add ~/origin sub
		git commit -qm sub`)
	s.inWorktree()
	s.passes("cd sub; echo two > top; git commit -am two", "true")
	s.land()
	s.prints("git checkout -q landed; git submodule -q update --no-fetch; cat sub/top", "two")
}

func TestMamsOwnFilesAreNoPartOfTheWork(t *testing.T) {
	s := newStage(t, clone+"echo 'team: []' > mam.yaml")
	_, err := skills.Install(s.folder)
	succeeds(t, err)
	s.passes("touch new; git add -A", "true")
	s.prints("git diff --name-only HEAD "+s.head(), "new")
	s.prints("ls .agents/reports; git add .agents; git ls-files .agents/reports", "c\nr")

	// Unless the task is to change one.
	s.passes("echo 'job_timeout: 2h' >> mam.yaml", "true")
	s.prints("git diff --name-only HEAD "+s.head(), "mam.yaml\nnew")
}
