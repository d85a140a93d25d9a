//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/model"
	"mam.local/mam/sdk"
)

// press presses keys in a session's pane, by tmux's names for them.
func (w *world) press(name string, keys ...string) {
	w.Mux.Tmux(append([]string{"send-keys", "-t", w.Session(name).Pane}, keys...)...)
}

// runs reports whether a process of this world has a command line.
func (w *world) runs(argv ...string) bool {
	return slices.ContainsFunc(w.Processes(), func(id proc.ID) bool { return slices.Equal(id.Inspect().Argv(), argv) })
}

func TestCodexTakesAJobWithNoColour(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		w.useCodex(w.Folder)
		w.With("NO_COLOR=1").OK("create", "one", "--agent", "codex")
		w.Do("one", "@say first").Exits(0, "first")
		w.Do("one", "@say second").Exits(0, "second")
	})
}

func TestClaudeIsReadInANarrowPaneAnotherViewAndWithNoColour(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	w.World = w.With("NO_COLOR=1", "MAM_RETRY_AFTER_S=1")
	w.OK("create", "one", "--agent", "claude", "--", "--name", strings.Repeat("n", 58))
	w.Mux.Tmux("resize-window", "-t", w.Session("one").Pane, "-x", "60", "-y", "30")
	w.Do("one", "@say narrow").Exits(0, "narrow")

	w.AwaitState("one", sdk.StateIdle)
	w.press("one", "C-o")
	w.AwaitState("one", sdk.StateBlocked)
	// After a refused login the box holds a hint, which is not dim here.
	w.model.Fail(1, model.Unauthorized(model.Messages))
	id := w.Submit("one", "@say at last")
	w.AwaitEvent(id, "press Ctrl+O")
	w.press("one", "C-o")
	w.Run("job", "wait", id).Exits(0, "at last")
}

// eachAgent runs a test on a world for each real agent, whose name it is given.
func eachAgent(t *testing.T, test func(t *testing.T, w *world, agent string), agents ...string) {
	t.Parallel()
	for _, agent := range agents {
		t.Run(agent, func(t *testing.T) {
			w := onTmux(t)
			map[string]func(){
				"claude": func() { w.useClaude(w.Folder) }, "codex": func() { w.useCodex(w.Folder) },
				"hermes": func() { w.useHermes() }, "opencode": w.useOpencode,
			}[agent]()
			test(t, w, agent)
		})
	}
}

func TestACancelEndsAllOfAJobsBackgroundWorkAndNoOtherJobs(t *testing.T) {
	// The sub-agent is handed a brief of its own, whose commands follow one another unless it is stopped.
	const task = `"Job 00000000 from mam: read the file sub/brief.md"`
	background := map[string]func(seconds string) string{
		"claude": func(s string) string { return `@call Bash {"command":"sleep ` + s + `","run_in_background":true}` },
		"codex":  func(s string) string { return `@call exec_command {"cmd":"sleep ` + s + `","yield_time_ms":250}` },
		"hermes": func(s string) string { return `@call terminal {"command":"sleep ` + s + `","background":true}` },
	}
	delegate := map[string]string{
		"claude": `@call Agent {"description":"helper","run_in_background":true,"prompt":` + task + `}`,
		"codex":  `@call collaboration.spawn_agent {"task_name":"helper","fork_turns":"none","message":` + task + `}`,
		"hermes": `@call delegate_task {"goal":` + task + `}`,
	}
	eachAgent(t, func(t *testing.T, w *world, agent string) {
		level := map[bool]string{true: "full", false: "auto"}[agent == "codex"]
		w.OK("create", "one", "--agent", agent, "--permissions", level)
		first := w.Submit("one", "@sh nohup setsid sleep 600 >/dev/null 2>&1 </dev/null & true\n@say first")
		w.OK("job", "wait", first)
		earlier := w.runs("sleep", "600")
		brief, _, _ := strings.Cut(w.Read(filepath.Join(".mam/jobs", first, "brief.md")), "@sh nohup")
		w.Write("sub/brief.md", brief+"@sh sleep 602\n@sh touch went-on\n")

		id := w.Submit("one", background[agent]("601")+"\n"+delegate[agent]+"\n@quit\n@quit\n@quit")
		w.Await("the background work", func() bool { return w.runs("sleep", "601") && w.runs("sleep", "602") })
		w.OK("job", "cancel", id)
		w.Do("one", "@say next", "--timeout", "60").Exits(0, "next")
		w.AwaitState("one", sdk.StateIdle)
		if w.runs("sleep", "601") || w.runs("sleep", "602") || w.runs("sleep", "600") != earlier ||
			w.exists("went-on") {
			t.Errorf("601: %t, 602: %t, 600: %t and was %t, went on: %t\n%+v", w.runs("sleep", "601"),
				w.runs("sleep", "602"),
				w.runs("sleep", "600"), earlier, w.exists("went-on"), w.Events(id))
		}
	}, "claude", "codex", "hermes")
}

func (w *world) exists(name string) bool {
	found, _ := filepath.Glob(filepath.Join(w.Folder, name))
	return len(found) > 0
}

func TestACommandOfCodexsWithNoSandboxDrawsNoReminder(t *testing.T) {
	w := onTmux(t)
	w.useCodex(w.Folder)
	w.World = w.With("MAM_STALL_IDLE_S=1")
	w.OK("create", "one", "--agent", "codex", "--permissions", "full")
	id := w.Submit("one", `@call exec_command {"cmd":"sleep 601","yield_time_ms":250}`+"\n@quit")
	w.Await("a line about the rest", func() bool {
		return w.Logged(id, "in the background")+w.Logged(id, "stalled:") > 0
	})
	if w.Logged(id, "stalled:") > 0 {
		t.Errorf("got %+v", w.Events(id))
	}
}

// Codex chooses its styles by the colours that its terminal reports. A detached tmux reports none of itself.
func TestAJobDoesNotAnswerAPopUpOfCodexs(t *testing.T) {
	t.Parallel()
	for name, colours := range map[string]string{
		"unknown": "default", "dark": "fg=#d0d0d0,bg=#1c1c1c", "light": "fg=#202020,bg=#ffffff",
	} {
		t.Run(name, func(t *testing.T) {
			w := onTmux(t)
			w.Write(w.Mux.Config, "set -g window-style '"+colours+"'\n")
			w.useCodex(w.Folder)
			w.With("COLORTERM=truecolor").OK("create", "asking", "--agent", "codex")
			w.Do("asking", "@say first").Exits(0, "first")
			w.AwaitState("asking", sdk.StateIdle)
			w.Enter("asking", "/delete")
			w.AwaitState("asking", sdk.StateBlocked)
			w.press("asking", "Down")
			id := w.Submit("asking", "@say second")
			w.AwaitEvent(id, "Delete this session?")
			w.press("asking", "Escape")
			w.Run("job", "wait", id).Exits(0, "second")
		})
	}
}
