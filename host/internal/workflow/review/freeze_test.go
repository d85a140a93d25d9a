package review_test

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/loop"
)

// branches has the user's commit on main, and a branch that conflicts with it and one that is ahead of it.
const branches = `git init -q -b main --template=; mkdir .git/info
printf '[maintenance]\nauto=false\n' >> .git/config
echo one > a; echo one > b; echo one > c; echo out/ > .gitignore; git add .; git commit -qm first
git checkout -qb rival; echo rival > c; git commit -qam rival
git checkout -q main; echo users > c; git commit -qam users
git checkout -qb ahead; echo foreign > foreign; git add foreign; git commit -qm ahead; git checkout -q main
`

func TestALoopPausesUntilItsWorkCanBeFrozenAndSpendsNoRoundOnThat(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, create, why, mend string }{
		"no work":           {why: "changed nothing"},
		"only ignored work": {before: "touch notes", create: "mkdir out; touch out/built", why: "changed nothing"},
		"a failure":         {create: "git rebase rival", why: "git rebase", mend: "git rebase --abort"},
		"a doubt": {
			before: "echo gen > .git/info/exclude",
			create: "mkdir gen; echo x > gen/x.go",
			why:    "gen/x.go", mend: "git add -f gen",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, branches+c.before)
			s.run(c.create).is(loop.Paused, c.why)
			if s.loop.WaitsOnReviewer() {
				t.Error("another reviewer is offered as a way on")
			}
			s.resume().is(loop.Paused, c.why)
			s.sh(c.mend + "\necho work > b")
			s.resume().is(loop.Passed)
			if s.loop.Round() != 1 {
				t.Errorf("it passed in round %d", s.loop.Round())
			}
		})
	}
}

func TestALoopTakesACreatorsOwnBranchAndLitterInItsStride(t *testing.T) {
	s := newStage(t, branches+`echo mine > a; git stash -q
		printf 'notes\n*.swp\n*.cov\n' > .git/info/exclude; touch notes`)
	s.review = `echo "$brief" | grep -q 'ignores.*out/' || exit
		echo "$brief" | grep -q '^Step.*round 1' && echo '[VERDICT: NOT PASS]' && exit`
	// The gate formats a file, writes another again as it was, and leaves a report that only the user ignores.
	s.gate("echo formatted > b; echo users > c; date > run.cov")
	s.run(`git checkout -b work; echo two >> a; git commit -am two; git commit --amend -m again
		echo x >> new; touch b.swp; mkdir -p out; touch out/built`)
	s.is(loop.Passed)
	if got := s.landed("cat a b; ls"); got != "one\ntwo\ntwo\nformatted\na\nb\nc\nnew" {
		t.Errorf("landed %q", got)
	}
}

func TestThePersonMayOverruleADoubt(t *testing.T) {
	s := newStage(t, branches)
	s.run("git checkout --orphan apart; echo two > a; git commit -am apart").is(loop.Paused, "--as-is")
	_, _, err := s.loops.Start(t.Context(), s.request)
	fails(t, err, string(s.loop.ID)+" is paused")
	_, err = s.loops.Resume(t.Context(), s.loop.ID, loop.Resumption{}, true)
	succeeds(t, err)
	s.tick(s.loop.ID).is(loop.Passed)
	_, err = s.loops.Resume(t.Context(), s.loop.ID, loop.Resumption{}, true)
	fails(t, err, "cannot be resumed")
}

func TestAReviewBeginsWhereTheWorkLeftItsBase(t *testing.T) {
	s := newStage(t, branches)
	s.request.Base = "ahead"
	s.run("echo two > a").is(loop.Passed)
	if diff := s.diff(); strings.Contains(diff, "foreign") || !strings.Contains(diff, "+two") {
		t.Errorf("the work is %s", diff)
	}

	// With a base, work that was committed earlier is reviewed although the creator adds nothing.
	s.sh("git checkout a; git branch apart $(git commit-tree -m apart HEAD^{tree})")
	s.request.Base = "main~"
	s.run("").is(loop.Passed)

	s.request.Base = "apart"
	_, _, err := s.loops.Start(t.Context(), s.request)
	fails(t, err, "no history")
}
