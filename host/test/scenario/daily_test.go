package scenario

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig"
)

func TestHerdrShowsAPanesRoleAndJob(t *testing.T) {
	t.Parallel()
	w := rig.New(t, mux.Herdr)
	if w.Mux.StandIn {
		t.Skip("the stand-in has no sidebar: put herdr on PATH")
	}
	name := w.Create()
	pane := fmt.Sprintf(`{"pane_id":%q}`, w.Session(name).Pane)
	id := w.Submit(name, "@until go")
	w.Await("the job's label", func() bool { return strings.Contains(w.Mux.Herdr("pane.get", pane), `"creator · `+id) })
	w.Write("go", "")
	w.Await("the role alone", func() bool {
		info := w.Mux.Herdr("pane.get", pane)
		return strings.Contains(info, `"creator"`) && !strings.Contains(info, id)
	})
}

// The reviewer has no adapter, and is known from the user's settings alone.
func TestTopAndTheLogFollowALoopThroughEachStopLossPauseAndResumption(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure(described())
	tm := newTeam(w, `c:*) echo two >> tracked;; *) hold; echo '[VERDICT: PASS]';;`)
	w.OK("create", "r", "--agent", "plain", "--role", "reviewer")
	w.OK("stop", "c")
	w.OK("resume", "c")
	proc.End(t.Context(), 0, w.Agent("c").ID)
	w.OK("resume", "c")

	first := w.Start("loop", "--task", tm.task)
	tm.awaitStep("r:review:1")
	p := watch(t, w)
	p.sees("loops: 1", "└─", "working")
	w.OK("stop", "r", "--yes")
	first.Result()
	p.sees("paused", "mam loop resume")
	p.press("g", "r")
	p.sees("Report of loop", "--- Round 1")
	p.press("q")
	w.OK("resume", "r")
	w.Write(w.Dir+"/go", "")
	w.Run("loop", "resume").Exits(0, "PASS")

	story := w.OK("log").Stdout
	rest := story
	for _, what := range []string{
		"session created", "session stopped", "session started again", "its agent had gone",
		"loop paused", "loop resumed", "loop passed", "mam loop land",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, what)
		if !found {
			t.Fatalf("want %q next in:\n%s", what, story)
		}
	}

	// The next loop pauses at its first step, and is cancelled from the dashboard.
	w.OK("loop", "--task", "@until never", "--detach")
	w.OK("stop", "c")
	p.sees("loops: 1", "paused")
	p.press("j", "c", "y")
	p.sees("loops: 0")
}
