package scenario

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestCompletionsKnowSessionsJobsAndAgents(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	id := w.Submit(name, "a title")
	for line, want := range map[string]string{
		"stop ": name, "resume cre": name, "job submit --to ": name, "loop --reviewer ": name,
		"job show ": id + "\t", "job wait " + id[:2]: "a title", "create --agent ex": "example",
		"create --permissions ": "auto",
		"create --role ":        "reviewer", "report box ": "completed",
	} {
		w.Run(append([]string{"__complete"}, strings.Split(line, " ")...)...).Exits(0, want)
	}
}

func TestEachJobCountsItsOwnTokens(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	var sum int64
	for range 2 {
		id := w.Submit(name, "hello")
		w.Await("the count", func() bool { return w.Job(id).Tokens.Input > 0 })
		w.Run("job", "show", id).Exits(0, "Tokens ")
		sum += w.Job(id).Tokens.Input
	}
	if total := w.Session(name).Tokens; total.Input != sum {
		t.Errorf("the session has %+v, and its jobs %d", total, sum)
	}
}

func TestTheLogTellsTheStoryAndWhatIsStuck(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	failed, asking := w.Submit(name, "break it\n@fail no such parser"), w.Submit(name, "@question which one?")
	w.Run("job", "wait", asking).Exits(7)
	story := w.Run("log", "--since", "12h").Exits(0, "session created", "submitted: break it", "no such parser",
		"mam job show "+failed, "mam job reply "+asking).Stdout
	if strings.Index(story, "no such parser") > strings.Index(story, "question: which one?") {
		t.Errorf("out of order:\n%s", story)
	}
	if recent := w.Run("log", "--since", "1ms").
		Exits(0, "mam job reply "+asking).Stdout; strings.Contains(recent, failed) {
		t.Errorf("the last millisecond holds:\n%s", recent)
	}
}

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

func TestTheLogKeepsEachStopLossPauseAndResumption(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) echo two >> tracked;; *) hold; echo '[VERDICT: PASS]';;`, "r")
	w.OK("stop", "c")
	w.OK("resume", "c")
	proc.End(t.Context(), 0, w.Agent("c").ID)
	w.OK("resume", "c")
	first := w.Start("loop", "--task", tm.task)
	tm.awaitStep("r:review:1")
	w.OK("stop", "r", "--yes")
	first.Result()
	w.OK("resume", "r")
	w.Write(w.Dir+"/go", "")
	w.OK("loop", "resume")
	story := w.OK("log").Stdout
	rest := story
	for _, what := range []string{
		"session stopped", "session started again", "its agent had gone", "loop paused", "loop resumed", "loop passed",
		"mam loop land",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, what)
		if !found {
			t.Fatalf("want %q next in:\n%s", what, story)
		}
	}
}

func TestDoctorChecksTheUsersAgentsAndTheTeam(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {example: {command: /absent/wrapper}, mine: {command: absent-too, idle: '>'}}\njob_timout: 5")
	w.Run("doctor").Exits(0, "/absent/wrapper", "absent-too", "warn  settings", "did you mean job_timeout?")
	for team, words := range map[string]string{
		"agent: exmaple": "exmaple", "agent: example": "/absent/wrapper",
		"agent: example, role: x": "did you mean roles?",
	} {
		w.Write("mam.yaml", "team: [{name: a, "+team+"}]")
		if _, after, _ := strings.Cut(w.Run("doctor").Exits(1).Stdout, "fail  team"); !strings.Contains(after, words) {
			t.Errorf("%s: want %q in %q", team, words, after)
		}
	}
}

func TestABrokenWorkspaceFileStopsNewWorkAndNoRescue(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	id := w.Submit(name, "@question which?")
	w.AwaitEvent(id, "which?")
	w.Write("mam.yaml", "job_timeout: 1 h")
	w.Run("job", "submit", "--to", name, "--prompt", "x").Exits(1, "job_timeout")
	tools := connectTools(w)
	tools.refuses("submit", `{"to": "human", "prompt": "x"}`, "job_timeout")
	useTool[view.Team](tools, "status", `{}`)
	w.Run("doctor").Exits(1, "fail  settings", "registry")
	w.Run("status").Exits(0, "job_timeout", "mam job reply "+id)
	w.OK("reconcile")
	w.OK("job", "cancel", id)
	w.OK("stop", name)
}
