package cli_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

func TestTheLogTellsTheStoryAndWhatIsStuck(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		failed := sh.submit("one", "error no such parser")
		asking := sh.submit("one", "question which one?")
		sh.run("job", "wait", asking).exits(cli.StillOpen)
		sh.Pass(time.Second)
		sh.ok("log", "--since", "12h").prints("session created", "submitted: error no such parser").
			inOrder("error: no such parser", "mam job show "+failed, "question: which one?", "mam job reply "+asking)
		sh.ok("log", "--since", "1ms").prints("mam job reply " + asking).omits(failed)
	})
}

func TestTheLogGivesNoAdviceThatHasBeenFollowedAndSaysEachThingOnce(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.beginLoops("NOT PASS")
		sh.ok("loop", "--task", "add a line", "--max-loop", "1", "--detach")
		sh.ok("stop", "r")
		sh.run("loop", "wait").exits(cli.StillOpen, "paused")
		sh.ok("log").prints("mam resume r")

		sh.Restart("r", sh.reviewer("NOT PASS"))
		for _, command := range []string{"log", "top"} {
			sh.ok(command).prints("mam loop resume").omits("mam resume")
		}
		sh.run("loop", "resume").exits(cli.NoPass)
		story := sh.ok("log").prints("loop did not pass in round 1, the last").omits("not_passed")
		if strings.Count(story.stdout, "the last") != 1 {
			t.Errorf("it is said more than once: %s", story)
		}
	})
}

func TestTopWithoutATerminalSaysWhatNeedsAPerson(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.ok("top").prints("Nothing here yet")
		sh.Start("asker", sim.Obeys)
		question := sh.submit("asker", "question which database?")
		sh.AwaitEvent(job.ID(question), "which database?")
		sh.Start("stranger", sim.Obeys).Set(func(s *sim.State) { s.State = sdk.StateNeedsLogin })
		sh.Start("dier", sim.Obeys).Die()

		sh.ok("top").prints("needs you: 3", "mam job reply "+question, "mam attach stranger", "mam resume dier")
		sh.typing("").with("TERM=dumb").ok("top").prints("needs you: 3")
		needs := decode[top.Snapshot](sh.typing("").ok("top", "--json")).Needs
		kinds := view.All(needs, func(n view.Need) need.Kind { return n.Kind })
		slices.Sort(kinds)
		if !slices.Equal(kinds, []need.Kind{need.Login, need.Lost, need.Question}) {
			t.Errorf("the needs are %v", kinds)
		}
	})
}
