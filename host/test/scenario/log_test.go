package scenario

import (
	"strings"
	"testing"

	"mam.local/mam/host/test/rig"
)

func TestTheLogGivesNoAdviceThatHasBeenFollowedAndSaysEachThingOnce(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) hold; echo two >> tracked;; *) echo '[VERDICT: NOT PASS]';;`, "r")
	waiter := w.Start("loop", "--task", tm.task, "--max-loop", "1")
	w.Await("the creator's job", func() bool { return w.Session("c").JobID != "" })
	w.OK("stop", "r")
	w.Write(w.Dir+"/go", "")
	waiter.Result()
	w.Run("log").Exits(0, "mam resume r")

	w.OK("resume", "r")
	for _, command := range []string{"log", "top"} {
		if shown := w.Run(command).Exits(0, "mam loop resume").Stdout; strings.Contains(shown, "mam resume") {
			t.Errorf("%s still says to resume:\n%s", command, shown)
		}
	}
	w.Run("loop", "resume")
	story := w.Run("log").Exits(0, "loop did not pass in round 1, the last").Stdout
	if strings.Contains(story, "not_passed") || strings.Count(story, "the last") != 1 {
		t.Errorf("got:\n%s", story)
	}
}
