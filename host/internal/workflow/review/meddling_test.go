package review_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mam.local/mam/host/internal/rule/loop"
)

// meddling is what a person or an agent may do to a checkout, with what may undo it a moment later.
type meddling struct{ do, undo string }

var meddlings = []meddling{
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

var erasures = []meddling{{do: "git clean -fd"}, {do: "git checkout ."}}

// The moments at which someone may meddle.
const (
	beforeWork = iota
	afterWork
	beforeGate
	afterGate
	duringReview
	moments
)

// plot draws a script for each moment. Each meddling in it happens only once.
func plot(seed uint64) (at [moments]string) {
	random := rand.New(rand.NewPCG(seed, 1))
	for n := range 1 + random.IntN(2) {
		m, moment := meddlings[random.IntN(len(meddlings))], random.IntN(moments)
		if random.IntN(8) == 0 {
			// What the creator itself erases was no part of its change.
			m, moment = erasures[random.IntN(len(erasures))], max(moment, beforeGate)
		}
		const once = "mkdir ~/%s-%d 2>/dev/null && (%s) >/dev/null 2>&1\n"
		at[moment] += fmt.Sprintf(once, "done", n, m.do)
		if moment+1 < moments && m.undo != "" && random.IntN(2) == 0 {
			at[moment+1] += fmt.Sprintf(once, "undone", n, m.undo)
		}
	}
	return at
}

// describe prints one line that tells any two versions of the work apart.
const describe = `for f in *; do
	test -x "$f" && printf +; printf '%s=' "$f"
	while read -r line; do printf '%s,' "$line"; done < "$f"; printf ';'
done; echo`

func TestWhateverIsDoneToTheCheckoutOnlyATreeThatGateAndReviewerSawLands(t *testing.T) {
	t.Parallel()
	var ran, passed atomic.Int32
	t.Cleanup(func() {
		if passed.Load() < ran.Load()/4 {
			t.Errorf("only %d of %d loops passed, which proves little", passed.Load(), ran.Load())
		}
	})
	for seed := range uint64(32) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, at := newStage(t, branches), plot(seed)
			t.Logf("the plot is %q", at)
			s.gate(at[beforeGate] + "(" + describe + ") >> ~/gated\n" + at[afterGate] + "true")
			s.review = `(cd "$checkout"; ` + describe + ") >> ~/reviewed\n" + at[duringReview]
			s.run(at[beforeWork] + "echo created > a; echo created > new\n" + at[afterWork])
			ran.Add(1)
			if s.loop.Status == loop.Paused && s.loop.Reason != "" {
				return
			}
			s.is(loop.Passed)
			passed.Add(1)
			s.landsWhatWasSeen()
		})
	}
}

func (s *stage) landsWhatWasSeen() {
	s.t.Helper()
	landed := s.landed(describe)
	for _, record := range []string{"gated", "reviewed"} {
		if seen := strings.Fields(s.sh("cat ~/" + record)); !slices.Contains(seen, landed) {
			s.t.Errorf("landed %s, but %s %q", landed, record, seen)
		}
	}
	lacks := func(part string) bool { return !strings.Contains(landed, part) }
	if lacks("a=created,") || lacks("new=created,") || lacks("c=users,;") || !lacks("foreign") {
		s.t.Errorf("landed %s, which is not the whole work and nothing else", landed)
	}
}
