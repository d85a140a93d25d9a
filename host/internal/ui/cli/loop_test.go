package cli_test

import (
	"strings"
	"testing"
)

func TestALoopIsToldInLinesOrDrawnAndWarnsOfChangesThatWereThereBeforeIt(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.beginLoops("PASS")
		const warning, erase = "uncommitted changes", "\x1b[J"
		told := sh.ok("loop", "--task", "add a line").says("round 1: review by r: PASS").prints("Report: .agents/")
		if strings.Contains(told.stderr, warning) || strings.Contains(told.stderr, erase) {
			t.Errorf("a clean checkout without a terminal got %s", told)
		}
		sh.ok("loop", "diff").prints("+more")
		sh.git("commit", "-qam", "the first task")

		sh.write("notes", "mine")
		drawn := sh.typing("").ok("loop", "--task", "add another").says(warning, "ROUND", erase)
		if strings.Contains(drawn.stderr, "round 1: review by r") {
			t.Errorf("a terminal got lines too: %s", drawn)
		}
	})
}
