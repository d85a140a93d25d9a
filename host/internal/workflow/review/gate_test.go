package review_test

import (
	"testing"

	"mam.local/mam/host/internal/rule/loop"
)

func TestAChangeDuringTheValidationIsValidatedToo(t *testing.T) {
	s := newStage(t, branches)
	s.request.MaxRounds = 1
	s.gate("grep -q good f && echo bad > f")
	s.run("echo good > f").is(loop.NotPassed, "grep -q good f")
}

func TestWorkThatWasSwappedWhileItWasValidatedIsValidatedAgain(t *testing.T) {
	s := newStage(t, branches)
	s.request.MaxRounds = 1
	s.gate(`mkdir ~/once && mv lib ~/bad && mkdir lib && echo good > lib/f
		grep good lib/f && rm -r lib && mv ~/bad lib`)
	s.run("mkdir lib; echo bad > lib/f").is(loop.NotPassed, "failed")
	s.prints("test -d ~/once; cat lib/f", "bad")
}

func TestAValidationThatNeverLeavesTheWorkAlonePausesTheLoop(t *testing.T) {
	s := newStage(t, branches)
	s.gate("echo again >> run.txt")
	s.run("echo good > f").is(loop.Paused, "run.txt", "ignore")
	s.prints("cat run.txt", "again\nagain\nagain")
}

func TestWhatAValidationTakesAwayIsKeptUnderARef(t *testing.T) {
	s := newStage(t, branches)
	s.gate("git clean -fd")
	s.run("echo two > a; echo code > new").is(loop.Paused, "change to new was undone")
	s.resume().is(loop.Passed)
	s.prints("git log --glob=refs/mam --format= --name-only -- new", "new")
}
