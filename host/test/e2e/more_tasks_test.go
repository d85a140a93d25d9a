//go:build e2e

package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

const oneFile = `case $MAM_SESSION in
*reviewer*) echo '[VERDICT: PASS]' ;;
*) echo made >made.txt ;;
esac
`

func (w *world) addTask(agents ...string) {
	w.World = w.In(w.Mkdir(w.Dir, "plain"))
	for _, agent := range agents {
		w.use(agent)
	}
	w.Write("play", oneFile)
	w.useModule()
	w.OK("task", "add", "Make a file", "--goal", "@sh sh play")
}

// Each agent creates once and reviews once at each level.
func TestMoreAgentsCreateAndReviewATaskAtEachLevel(t *testing.T) {
	t.Parallel()
	agents := slices.Sorted(maps.Keys(more))
	for i, creator := range agents {
		reviewer := agents[(i+1)%len(agents)]
		for _, level := range []string{"ask", "auto", "full"} {
			t.Run(creator+"/"+reviewer+"/"+level, func(t *testing.T) {
				w := onTmux(t)
				w.addTask(creator, reviewer)
				w.OK("task", "run", "--agent", creator, "--reviewer", reviewer, "--validate", "test -f play",
					"--permissions", level, "--detach")
				for _, asker := range [][2]string{{"t1-creator", creator}, {"t1-reviewer", reviewer}} {
					if level != "ask" || asker[1] == "pi" {
						continue
					}
					w.Await(asker[0]+" to ask", func() bool {
						sessions := rig.JSON[[]view.Session](w.World, "status")
						return slices.ContainsFunc(sessions, func(s view.Session) bool {
							return string(s.Name) == asker[0] && s.State == sdk.StateBlocked
						})
					})
					w.approve(asker[0], asker[1])
				}
				w.Run("task", "wait").Exits(0, "1 merged")
				w.expect("git show mam/next:made.txt; git log -1 --format='%(trailers:valueonly,separator=|)' mam/next",
					"made\nt1|"+creator+"|"+reviewer+"|test -f play")
				w.expectNoAgents()
			})
		}
	}
}

func TestMoreATaskGoesFromGeminiAtItsLimitToPi(t *testing.T) {
	w := onTmux(t)
	w.addTask("gemini", "pi")
	w.OK("task", "edit", "t1", "--goal", "@sleep 3s\n@sh sh play")
	w.OK("task", "run", "--agent", "gemini", "--agent", "pi", "--no-gate", "--permissions", "auto", "--detach")
	w.model.Fail(outage, model.UsageLimit(model.Gemini, time.Now().Add(4*time.Hour)))
	w.Run("task", "wait").Exits(0, "1 merged")
	got := rig.JSON[[]view.Task](w.World, "task", "list", "--all")[0]
	if got.Status != task.Merged || got.Agent != "pi" {
		t.Errorf("it is %+v", got)
	}
}

func TestMoreGeminiAsksAboutAScriptInItsBriefUnlessItMayReadIgnoredFiles(t *testing.T) {
	w := onTmux(t)
	w.addTask("gemini")
	w.Write("play.sh", "echo played")
	w.OK("create", "wary", "--agent", "gemini", "--permissions", "auto")
	w.AwaitEvent(w.Submit("wary", "@sh sh play.sh"), "stalled:blocked Shell sh play.sh")
	w.OK("stop", "wary")

	settings := w.Home + "/.gemini/settings.json"
	const reads = `{"context": {"fileFiltering": {"respectGitIgnore": false}},`
	w.Write(settings, strings.Replace(w.Read(settings), "{", reads, 1))
	w.Configure("agents: {gemini: {options: {include_mam: false}}}")
	w.OK("create", "reader", "--agent", "gemini", "--permissions", "auto")
	w.Do("reader", "@sh sh play.sh").Exits(0, "played")
}
