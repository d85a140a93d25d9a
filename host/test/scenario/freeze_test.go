package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// stage is a team that runs loop after loop in a repository that is laid out afresh for each.
// The creator runs the script in `create`, and the reviewer that in `review` before it passes.
type stage struct{ team }

// stageLayout has the user's commit on main, and a branch that conflicts with it and one that is ahead of it.
const stageLayout = `find . -mindepth 1 -maxdepth 1 ! -name .mam -exec rm -rf {} +
git init -q -b main; git config user.name test; git config user.email test@example.invalid
echo one > a; echo one > b; echo one > c; echo out/ > .gitignore; git add .; git commit -qm first
git checkout -qb rival; echo rival > c; git commit -qam rival
git checkout -q main; echo users > c; git commit -qam users
git checkout -qb ahead; echo foreign > foreign; git add foreign; git commit -qm ahead; git checkout -q main
`

// oldReflog has entries that the next `git gc` expires.
const oldReflog = `rm .git/logs/HEAD; for i in 1 2 3 4; do GIT_COMMITTER_DATE='2001-01-01 00:00' git checkout -qb old$i; done; git checkout -q main`

const withSubmodule = `git clone -q . sub; git submodule -q add ./ sub; git commit -qm sub
git -C sub config user.name test; git -C sub config user.email test@example.invalid
`

func newStage(w *rig.World) stage {
	return stage{newTeam(w, `c:*) . `+w.Dir+`/create; true;; *) . `+w.Dir+`/review; echo '[VERDICT: PASS]';;`, "r")}
}

func (s stage) run(before, create, review string, flags ...string) rig.Result {
	s.T.Helper()
	s.Run("loop", "cancel")
	s.Run("loop", "wait")
	gitScript(s.World, stageLayout+before)
	s.Write(s.Dir+"/create", create)
	s.Write(s.Dir+"/review", review)
	return s.Run(append([]string{"loop", "--task", s.task, "--json"}, flags...)...)
}

// landed lands the newest loop, and runs a script in a copy of that tree.
func (s stage) landed(script string) string {
	s.T.Helper()
	s.OK("loop", "land", "--branch", "landed")
	return gitScript(s.World, `to=$(mktemp -d); git archive landed | tar -xC "$to"; cd "$to"; `+script)
}

func TestALoopPausesWhereAFreezeWouldLoseOrAddSomething(t *testing.T) {
	s := newStage(rig.OnTmux(t))
	for _, c := range []struct{ before, create, why, mend string }{
		{"", "", "changed nothing", ""},
		{"touch notes", "mkdir out; touch out/built", "changed nothing", ""},
		{"", "git rebase rival", "git rebase", "git rebase --abort"},
		{"", "git merge rival; git add c", "git merge", "git merge --abort"},
		{"", "git cherry-pick rival; git cherry-pick --quit", "conflict", "git checkout HEAD c"},
		{"", "git checkout ahead", "not made in this loop", "git checkout main"},
		{"", "git checkout -b mine ahead", "not made in this loop", "git checkout main"},
		{"", "git checkout rival", "no longer has", "git checkout main"},
		{
			"", "git checkout -b side; echo two > a; git commit -am two; git checkout main", "left behind",
			"git merge side",
		},
		{"", "echo two > a; git stash", "stash", "git stash pop"},
		{"", "git checkout -b tmp; echo two > a; git stash; git checkout main", "stash", "git stash pop"},
		{oldReflog, "git merge ahead; git gc", "not made in this loop", "git reset -q --keep HEAD~"},
		{
			"echo gen > .git/info/exclude; mkdir lib; mv a lib; git add .; git commit -qm lib", "mkdir gen; mv lib gen",
			"gen/lib/a", "git add -f gen",
		},
		{"git config core.autocrlf input", `printf 'two\r\n' > a`, "core.autocrlf", "echo two > a"},
		{withSubmodule + "echo gen > sub/.git/info/exclude", "touch sub/gen", "sub/gen", "rm sub/gen"},
		{withSubmodule, "echo two > sub/a; git -C sub stash", "stash", "git -C sub stash drop"},
		{
			"git update-index --skip-worktree a", "echo two > a", "--no-skip-worktree",
			"git update-index --no-skip-worktree a",
		},
		{
			"git update-index --assume-unchanged a", "rm a", "--no-assume-unchanged",
			"git update-index --no-assume-unchanged a",
		},
		{"echo gen > .git/info/exclude", "mkdir gen; echo x > gen/x.go", "gen/x.go", "git add -f gen"},
		{"git config core.fileMode false", "chmod +x a", "core.fileMode", "git update-index --chmod=+x a"},
		{"git config core.ignoreCase true", "mv a A", "A", "git -c core.ignoreCase=false rm -q --cached a"},
		{
			"git config filter.f.clean 'sed /local/d'; echo 'a filter=f' > .git/info/attributes", "echo local >> a",
			"filter", "echo two > a",
		},
		{
			"mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm sub",
			"touch sub/x", "not checked out", "rm sub/x",
		},
		{"", "dd if=/dev/null of=dump.txt bs=1048576 seek=150", "dump.txt (150 MiB)", "rm dump.txt"},
	} {
		if c.mend != "" {
			c.create += "\necho work > b"
		}
		r := s.run(c.before, c.create, "")
		if l := rig.Decode[view.Loop](r); r.Code != 7 || !strings.Contains(l.Detail, c.why) ||
			strings.Contains(r.Stderr, "--reviewer") {
			t.Errorf("after %q the loop is %s: %s", c.create, l.Status, l.Detail)
			continue
		}
		s.Run("loop", "resume").Exits(7, c.why)
		gitScript(s.World, c.mend+"\necho work > b")
		s.Run("loop", "resume").Exits(0, "round 1 of")
	}
}

func TestALoopTakesACreatorsOwnBranchAndLitterInItsStride(t *testing.T) {
	s := newStage(rig.OnTmux(t))
	const before = `echo mine > a; git stash -q; printf 'notes\n*.swp\n*.cov\n' > .git/info/exclude; touch notes`
	const create = `git checkout -b work; echo two >> a; git commit -am two; git commit --amend -m again
		echo x >> new; touch b.swp; mkdir -p out; touch out/built`
	const review = `grep -q 'ignores.*out/' "$brief" || exit; grep -q '^Step.*round 1' "$brief" && echo '[VERDICT: NOT PASS]' && exit`
	// The gate formats a file, writes another again as it was, and leaves a report that only the user ignores.
	s.run(before, create, review, "--validate", "echo formatted > b; echo users > c; date > run.cov").Exits(0)
	if got := s.landed("cat a b; ls"); got != "one\ntwo\ntwo\nformatted\na\nb\nc\nnew" {
		t.Errorf("landed %q", got)
	}

	for _, c := range [][2]string{
		{oldReflog, "for i in 1 2 3; do echo $i > a; git commit -am 'Fast-forward the cursor'; done; git gc"},
		{
			"",
			"echo two > a; git commit -am two; git checkout HEAD~; git checkout main; git checkout -b mine; " +
				"git commit --amend -m again",
		},
		{"", "git checkout -b mine; echo two > a; git commit -am two; git checkout main; git merge --squash mine"},
		{"", "echo two > a; touch new; git stash -u; git stash apply"},
	} {
		s.run(c[0], c[1], "").Exits(0)
	}

	s.run("", "git checkout --orphan apart; echo two > a; git commit -am apart", "").Exits(7, "--as-is")
	s.Run("loop", "resume", "--as-is").Exits(0)
	s.Run("loop", "resume", "--as-is").Exits(1)
}

func TestAChangeDuringTheValidationIsValidatedToo(t *testing.T) {
	s := newStage(rig.OnTmux(t))
	s.run("", "echo good > f", "", "--validate", "grep -q good f && echo bad > f", "--max-loop", "1").Exits(6)
	s.run("", "echo good > f", "", "--validate", "echo again >> run.txt").Exits(7, "run.txt", "ignore")
	const swap = "mkdir $HOME/once && mv lib $HOME/bad && mkdir lib && echo good > lib/f; " +
		"grep good lib/f && rm -r lib && mv $HOME/bad lib"
	s.run("", "mkdir lib; echo bad > lib/f", "", "--validate", swap, "--max-loop", "1").Exits(6)

	// What a validation takes away is kept under a ref.
	s.run("", "echo two > a; echo code > new", "", "--validate", "git clean -fd").Exits(7, "undone", "new")
	s.Run("loop", "resume").Exits(0)
	expectOutput(s.World, "git log --glob=refs/mam --format= --name-only -- new", "new")
}

func TestAReviewBeginsWhereTheWorkLeftItsBase(t *testing.T) {
	s := newStage(rig.OnTmux(t))
	s.run("", "echo two > a", "", "--base", "ahead").Exits(0)
	if diff := s.OK("loop", "diff").Stdout; strings.Contains(diff, "foreign") || !strings.Contains(diff, "+two") {
		t.Errorf("the work is %s", diff)
	}
	// With a base, work that was committed earlier is reviewed although the creator adds nothing.
	s.run("", "", "", "--base", "main~").Exits(0)
	s.run("git branch apart $(git commit-tree -m apart HEAD^{tree})", "", "", "--base", "apart").Exits(1, "no history")
}

// meddlings are what a person or an agent may do to a checkout, each with what may undo it a moment later.
var meddlings = [][2]string{
	{"echo meddled > b", "echo one > b"},
	{"rm b", "git checkout b"},
	{"echo extra > extra", ""},
	{"chmod +x b", "chmod -x b"},
	{"git add -A; git commit -m all", "git reset HEAD~"},
	{"git checkout -b fresh", "git checkout main"},
	{"git checkout ahead", "git checkout main"},
	{"git stash -u", "git stash pop"},
	{"git stash", "git stash pop"},
	{"git rebase --autostash rival", "git rebase --abort"},
	{"git merge rival", "git merge --abort"},
	{"git reset --keep HEAD~", ""},
	{"git update-index --skip-worktree a b; echo hidden > b", "echo one > b"},
	{"git update-index --assume-unchanged a", ""},
	{"echo new >> .git/info/exclude", ""},
	{"git config core.fileMode false; chmod +x b", ""},
}

// sight prints one line that tells any two versions of the work apart.
const sight = `for f in *; do test -x "$f" && printf +; printf '%s=%s ' "$f" "$(cat "$f" | tr '\n' ,)"; done; echo`

func TestWhateverIsDoneToTheCheckoutOnlyATreeThatGateAndReviewerSawLands(t *testing.T) {
	s := newStage(rig.OnTmux(t))
	passed := 0
	const runs = 32
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 1))
		// The moments: before and after the creator's work, before and after the gate looks, and during the review.
		var at [5]string
		for n := range 1 + random.IntN(2) {
			meddling, moment := meddlings[random.IntN(len(meddlings))], random.IntN(len(at))
			if random.IntN(8) == 0 {
				// What the creator itself undoes was no part of its change.
				meddling = [2]string{[]string{"git clean -fd", "git checkout ."}[random.IntN(2)]}
				moment = max(moment, 2)
			}
			once := fmt.Sprintf("mkdir %s/%d-%d-%%d 2>/dev/null && (%%s) >/dev/null 2>&1\n", s.Dir, seed, n)
			at[moment] += fmt.Sprintf(once, 0, meddling[0])
			if moment+1 < len(at) && meddling[1] != "" && random.IntN(2) == 0 {
				at[moment+1] += fmt.Sprintf(once, 1, meddling[1])
			}
		}
		gated, reviewed := fmt.Sprint(s.Dir, "/gated", seed), fmt.Sprint(s.Dir, "/reviewed", seed)
		r := s.run("", at[0]+"echo created > a; echo created > new\n"+at[1],
			`(cd "$checkout"; `+sight+") >> "+reviewed+"\n"+at[4], "--validate",
			at[2]+"("+sight+") >> "+gated+"\n"+at[3]+"true")
		if l := rig.Decode[view.Loop](r); l.Status != loop.Passed {
			if l.Status != loop.Paused || l.Detail == "" {
				t.Errorf("seed %d: %q: %s", seed, at, r)
			}
			continue
		}
		passed++
		landed := s.landed(sight) + " "
		saw := func(record string) bool { return slices.Contains(strings.Split(s.Read(record), "\n"), landed) }
		whole := strings.Contains(landed, "a=created,") && strings.Contains(landed, "new=created,") &&
			strings.Contains(landed, "c=users, ")
		if !saw(gated) || !saw(reviewed) || !whole || strings.Contains(landed, "foreign") {
			t.Errorf("seed %d: %q\nlanded %s\nthe gate saw\n%sthe reviewer saw\n%s", seed, at, landed, s.Read(gated),
				s.Read(reviewed))
		}
	}
	if passed < runs/4 {
		t.Errorf("only %d of %d loops passed, which proves little", passed, runs)
	}
}
