package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

// threeBranches has the user's commit on main, and a branch that conflicts with it and one that is ahead of it.
const threeBranches = `git init -q -b main --template=; mkdir .git/info
printf '[maintenance]\nauto=false\n' >> .git/config
echo one > a; echo one > b; echo one > c; echo out/ > .gitignore; git add .; git commit -qm first
git checkout -qb rival; echo rival > c; git commit -qam rival
git checkout -q main; echo users > c; git commit -qam users
git checkout -qb ahead; echo foreign > foreign; git add foreign; git commit -qm ahead; git checkout -q main
`

// oldReflog has entries that the next `git gc` expires.
const oldReflog = `rm .git/logs/HEAD
for i in 1 2 3 4; do GIT_COMMITTER_DATE='2001-01-01 00:00' git checkout -qb old$i; done; git checkout -q main`

const ownSubmodule = "git clone -q . sub; git submodule -q add ./ sub; git commit -qm sub\n"

// hazard is something that a creator does, why a freeze cannot go on after it, and how a person mends it.
type hazard struct{ before, create, why, mend string }

var hazards = map[string]hazard{
	"a rebase": {create: "git rebase rival", why: "git rebase", mend: "git rebase --abort"},
	"a merge":  {create: "git merge rival; git add c", why: "git merge", mend: "git merge --abort"},
	"a conflict": {
		create: "git cherry-pick rival; git cherry-pick --quit",
		why:    "conflict", mend: "git checkout HEAD c",
	},
	"a switch ahead": {create: "git checkout ahead", why: "not made in this loop", mend: "git checkout main"},
	"a branch from ahead": {
		create: "git checkout -b mine ahead",
		why:    "not made in this loop", mend: "git checkout main",
	},
	"a switch away": {create: "git checkout rival", why: "no longer has", mend: "git checkout main"},
	"a commit left behind": {
		create: "git checkout -b side; echo two > a; git commit -am two; git checkout main",
		why:    "left behind", mend: "git merge side",
	},
	"a stash": {create: "echo two > a; git stash", why: "the stash has", mend: "git stash pop"},
	"a stash on another branch": {
		create: "git checkout -b tmp; echo two > a; git stash; git checkout main",
		why:    "the stash has", mend: "git stash pop",
	},
	"a fast-forward and an expired reflog": {
		before: oldReflog,
		create: "git merge ahead; git gc",
		why:    "not made in this loop", mend: "git reset -q --keep HEAD~",
	},
	"a move into an excluded folder": {
		before: "echo gen > .git/info/exclude; mkdir lib; mv a lib; git add .; git commit -qm lib",
		create: "mkdir gen; mv lib gen",
		why:    "gen/lib/a", mend: "git add -f gen",
	},
	"line ends": {
		before: "git config core.autocrlf input",
		create: `printf 'two\r\n' > a`,
		why:    "core.autocrlf", mend: "echo two > a",
	},
	"an excluded file in a submodule": {
		before: ownSubmodule + "echo gen > sub/.git/info/exclude",
		create: "touch sub/gen",
		why:    "sub/gen", mend: "rm sub/gen",
	},
	"a stash in a submodule": {
		before: ownSubmodule,
		create: "echo two > sub/a; git -C sub stash",
		why:    "the stash has", mend: "git -C sub stash drop",
	},
	"a skipped file": {
		before: "git update-index --skip-worktree a",
		create: "echo two > a",
		why:    "--no-skip-worktree", mend: "git update-index --no-skip-worktree a",
	},
	"a file assumed unchanged": {
		before: "git update-index --assume-unchanged a",
		create: "rm a",
		why:    "--no-assume-unchanged", mend: "git update-index --no-assume-unchanged a",
	},
	"an excluded file": {
		before: "echo gen > .git/info/exclude",
		create: "mkdir gen; echo x > gen/x.go",
		why:    "gen/x.go", mend: "git add -f gen",
	},
	"a mode": {
		before: "git config core.fileMode false",
		create: "chmod +x a",
		why:    "core.fileMode", mend: "git update-index --chmod=+x a",
	},
	"letter case": {
		before: "git config core.ignoreCase true",
		create: "mv a A",
		why:    "hide A", mend: "git -c core.ignoreCase=false rm -q --cached a",
	},
	"a filter": {
		before: "git config filter.f.clean 'sed /local/d'; echo 'a filter=f' > .git/info/attributes",
		create: "echo local >> a",
		why:    "a git filter", mend: "echo two > a",
	},
	"a file in an empty submodule": {
		before: "mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm sub",
		create: "touch sub/x",
		why:    "not checked out", mend: "rm sub/x",
	},
	"a large file": {
		create: "dd if=/dev/null of=dump.txt bs=1048576 seek=150",
		why:    "dump.txt (150 MiB)", mend: "rm dump.txt",
	},
}

// anchored returns a project in which work has just begun.
func anchored(t *testing.T, before string) project {
	t.Parallel()
	p := project{t: t, root: must(filepath.EvalSymlinks(t.TempDir()))(t)}
	p.Repo = git.Repo{Dir: filepath.Join(p.root, `it's "한글"`), Environ: p.environ()}
	succeeds(t, os.Mkdir(p.Dir, 0o700))
	p.in(p.Dir, threeBranches+before)
	p.From = must(p.Anchor(t.Context(), nil))(t)
	// Files are stamped by a coarser clock, which has to pass the anchor's time before anything counts as work.
	for stamp := filepath.Join(p.root, "stamp"); ; {
		succeeds(t, os.WriteFile(stamp, []byte("now"), 0o600))
		if must(os.Stat(stamp))(t).ModTime().After(p.From.At) {
			break
		}
	}
	must(p.Tree(t.Context()))(t)
	return p
}

// attempt runs a script as an agent would, which goes on after a command has failed.
func (p project) attempt(script string) { p.in(p.Dir, "set +e\n"+script+"\ntrue") }

const firstRound = "refs/mam/loop/round-1"

// freezesWork expects a freeze that holds some work.
func (p project) freezesWork() git.Snapshot {
	p.t.Helper()
	frozen := must(p.Freeze(p.t.Context(), firstRound, "work"))(p.t)
	if frozen.Tree == must(p.TreeOf(p.t.Context(), git.Hash(p.From.Head)))(p.t) {
		p.t.Error("the freeze holds no work")
	}
	return frozen
}

func TestAFreezeThatWouldLoseOrAddSomethingIsRefusedUntilThatIsMended(t *testing.T) {
	t.Parallel()
	for name, h := range hazards {
		t.Run(name, func(t *testing.T) {
			p := anchored(t, h.before)
			p.attempt(h.create + "\necho work > b")
			fails(t, errOf(p.Freeze(t.Context(), firstRound, "work")), h.why)
			p.in(p.Dir, h.mend+"\necho work > b")
			frozen := p.freezesWork()
			if h.before == "" {
				return
			}
			// Nor may what is odd about the repository void a verdict on the work.
			checkout := must(p.Checkout(t.Context(), p.root, "review", frozen.Commit, git.Setup{}))(t)
			equal(t, len(must(p.Changed(t.Context(), checkout, frozen.Commit))(t)), 0)
			equal(t, must(p.Tree(t.Context()))(t), frozen.Tree)
		})
	}
}

func TestHistoryThatLosesNoWorkRaisesNoDoubt(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]hazard{
		"commits and an expired reflog": {
			before: oldReflog,
			create: "for i in 1 2 3; do echo $i > a; git commit -am 'Fast-forward the cursor'; done; git gc",
		},
		"a visit to the past": {
			create: `echo two > a; git commit -am two; git checkout HEAD~; git checkout main
				git checkout -b mine; git commit --amend -m again`,
		},
		"a squashed branch": {
			create: `git checkout -b mine; echo two > a; git commit -am two
				git checkout main; git merge --squash mine`,
		},
		"a stash that was applied": {create: "echo two > a; touch new; git stash -u; git stash apply"},
	} {
		t.Run(name, func(t *testing.T) {
			p := anchored(t, h.before)
			p.attempt(h.create)
			p.freezesWork()
		})
	}
}
