package scenario

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/host/internal/mux"
	"mam.local/mam/host/internal/rig"
)

func TestCompletionsKnowSessionsJobsAndAgents(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	id := w.Submit(name, "a title")
	for line, want := range map[string]string{
		"stop ": name, "resume cre": name, "job submit --to ": name, "loop --reviewer ": name,
		"job show ": id + "\t", "job wait " + id[:2]: "a title", "create --agent ex": "example", "create --permissions ": "auto",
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
	story := w.Run("log", "--since", "12h").Exits(0, "session created", "submitted: break it", "no such parser", "mam job show "+failed, "mam job reply "+asking).Stdout
	if strings.Index(story, "no such parser") > strings.Index(story, "question: which one?") {
		t.Errorf("out of order:\n%s", story)
	}
	if recent := w.Run("log", "--since", "1ms").Exits(0, "mam job reply "+asking).Stdout; strings.Contains(recent, failed) {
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
