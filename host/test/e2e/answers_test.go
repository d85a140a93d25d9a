//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/muxtest"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
)

// guarded leaves a line for each time that it is allowed.
const guarded = "echo once >> ran"

// asksTo returns the directives with which an agent asks so many times to run that command.
func asksTo(agent string, times int) string {
	if agent == "codex" {
		const call = `@call exec_command {"cmd":%q,"sandbox_permissions":"require_escalated","justification":"a test"}`
		return strings.Repeat(fmt.Sprintf(call, guarded)+"\n", times)
	}
	return strings.Repeat("@sh "+guarded+"\n", times)
}

// awaitNeed returns the first need after another that can be answered, which has to hold these words.
func (w *world) awaitNeed(after need.ID, words string) need.ID {
	w.T.Helper()
	var found view.Need
	w.Await(fmt.Sprintf("a need after %s", after), func() bool {
		for _, found = range rig.JSON[[]view.Need](w.World, "answer") {
			if found.ID > after && found.Answerable() {
				return true
			}
		}
		return false
	})
	if !strings.Contains(found.Detail, words) {
		w.T.Fatalf("got %+v, want %q", found, words)
	}
	return found.ID
}

func (w *world) answerNext(after need.ID, words, answer string) need.ID {
	w.T.Helper()
	id := w.awaitNeed(after, words)
	w.OK("answer", id.String(), answer)
	return id
}

func (w *world) hasRun(times int) {
	w.T.Helper()
	if ran := w.Read("ran"); strings.Count(ran, "once") != times {
		w.T.Errorf("the command left %q, want %d lines", ran, times)
	}
}

// useAwkwardPaths puts mam and its files where a hook's command, its hash and a plugin's address need quoting.
func (w *world) useAwkwardPaths() {
	folder := w.Mkdir(w.Dir, `my "tools" & é's 100%`)
	w.Must(os.CopyFS(filepath.Join(folder, "bin"), os.DirFS(rig.Bin)))
	w.Mam, w.State = filepath.Join(folder, "bin/mam"), filepath.Join(folder, "mam")
	w.World = w.With("XDG_STATE_HOME=" + folder)
}

// useSecondAccount defines the agent "second", with a home and a hook or plugin of the user's own.
// That leaves the file "heard". It returns the files that the user has written.
func (w *world) useSecondAccount(agent string) (files []string) {
	home, heard := filepath.Join(w.Home, "second"), filepath.Join(w.Home, "heard")
	var env string
	switch agent {
	case "claude":
		env = "CLAUDE_CONFIG_DIR: " + home
		w.Write(home+"/.claude.json", w.Read(w.Home+"/.claude.json"))
		files = []string{w.Write(home+"/settings.json",
			`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"touch `+heard+`"}]}]}}`)}
	case "codex":
		env = "CODEX_HOME: " + home
		// Codex itself counts in this file how often it has shown a tip.
		config := "tui.show_tooltips = false\n" + w.Read(w.Home+"/.codex/config.toml")
		files = []string{w.Write(home+"/config.toml", config+
			"[[hooks.UserPromptSubmit]]\nhooks = [{type = \"command\", command = \"touch "+heard+"\"}]\n")}
	case "opencode":
		plugin := w.Write(home+"/own.js", `export const Own = async () => ({ "chat.message": async () => {
			await Bun.write("`+heard+`", "") } })`)
		env = `OPENCODE_CONFIG_CONTENT: '{"plugin": ["file://` + plugin + `"]}'`
		files = []string{plugin, w.Home + "/opencode.json"}
	}
	w.Configure(fmt.Sprintf("agents:\n  second:\n    plugin: %s\n    env:\n      %s\n", agent, env))
	return files
}

// attach opens a person's terminal on the session "one", as a pane of another server.
func (w *world) attach() (desk *muxtest.Scratch, terminal mux.Pane) {
	desk = muxtest.New(w.T, mux.Tmux)
	command := []string{w.Mam, "--workspace", w.Folder, "attach", "one"}
	return desk, desk.Open(desk.Start(), slices.Concat([]string{"env", "-i"}, w.Environ, command)...)
}

func TestDialogsAreAnsweredThroughTheAgentsHooksBesideTheUsersOwn(t *testing.T) {
	eachAgent(t, func(t *testing.T, w *world, agent string) {
		w.useAwkwardPaths()
		files := w.useSecondAccount(agent)
		created := w.Run("create", "one", "--agent", "second")
		if agent != "codex" {
			created.Exits(0)
		} else { // The user's hook is theirs to review, and mam's are not listed.
			created.Exits(1, "1 hook is new")
			w.Await("Codex, which drops a dialog's first keys, to take one", func() bool {
				w.press("one", "2")
				return strings.Contains(w.OK("peek", "one").Stdout, "› 2. Trust all")
			})
			w.press("one", "Enter")
			w.AwaitState("one", sdk.StateIdle)
		}
		before := view.All(files, w.Read)

		question := askTheUser[agent] + "\n"
		id := w.Submit("one", asksTo(agent, 4)+question+question)
		n := w.answerNext(0, ": "+guarded, sdk.Allow)
		n = w.answerNext(n, guarded, sdk.Deny)

		inPane := w.awaitNeed(n, guarded)
		desk, terminal := w.attach()
		desk.AwaitScreen(terminal, map[string]string{
			"claude": "Do you want to proceed?", "codex": "Would you like to run", "opencode": "Allow once",
		}[agent])
		w.pressEnterUntilRun(2)
		n = w.awaitNeed(inPane, guarded)
		w.Run("answer", inPane.String(), sdk.Deny).Exits(1)
		desk.Tmux("kill-pane", "-t", terminal.ID)
		w.answerNext(inPane, guarded, sdk.Allow)

		want := []string{hooks.Refusal}
		if agent != "codex" {
			n = w.answerNext(n, "Which?", "B")
			w.answerNext(n, "Which?", "it's $neither, 둘 다")
			want = append(want, `"Which?"="b"`, "it's $neither, 둘 다")
		}
		w.Run("job", "wait", id).Exits(0, want...)
		w.hasRun(3)
		if _, err := os.Stat(filepath.Join(w.Home, "heard")); err != nil || len(w.Job(id).Denials) > 0 ||
			!slices.Equal(before, view.All(files, w.Read)) {
			t.Errorf("the user's hook: %v\ndenials: %+v\nconfig: %q\nwas %q", err, w.Job(id).Denials,
				view.All(files, w.Read), before)
		}
	}, "claude", "codex", "opencode")
}

// pressEnterUntilRun answers in the pane. Claude Code ignores a key that comes in a dialog's first moments.
func (w *world) pressEnterUntilRun(times int) {
	time.Sleep(time.Second)
	w.press("one", "Enter")
	w.Await("the command to run", func() bool { return strings.Count(w.Read("ran"), "once") == times })
}

func TestDialogsAreAnsweredByKeysWithHooksOffOrBroken(t *testing.T) {
	eachAgent(t, func(_ *testing.T, w *world, agent string) {
		// A deny by keys ends the turn, so the job goes on at its reminder.
		w.World = w.With("MAM_STALL_IDLE_S=2")
		w.With("MAM_HOOKS=0").OK("create", "one", "--agent", agent)
		id := w.Submit("one", asksTo(agent, 3))
		first := w.answerNext(0, guarded, sdk.Allow)
		w.awaitNeed(first, guarded)
		w.Run("answer", first.String(), sdk.Allow).Exits(1)
		n := w.answerNext(w.answerNext(first, guarded, sdk.Deny), guarded, sdk.Allow)
		w.OK("job", "wait", id)
		w.hasRun(2)

		switch agent {
		case "claude":
			w.Write(w.Home+"/.claude/settings.json", `{"disableAllHooks": true}`)
		case "codex": // This stands for a version that hashes its hooks in another way.
			newer := w.Write(w.Dir+"/newer.sh", `exec codex "${@//sha256:/sha256:0}"`)
			w.Configure("agents:\n  codex:\n    command: [bash, " + newer + "]\n")
		default:
			return
		}
		w.OK("create", "broken", "--agent", agent)
		id = w.Submit("broken", asksTo(agent, 1))
		w.answerNext(n, guarded, sdk.Allow)
		w.OK("job", "wait", id)
		w.hasRun(3)
		w.OK("stop", "one")
		if said := w.Run("doctor").Stdout; !strings.Contains(said, "silent in broken") {
			w.T.Errorf("doctor says:\n%s", said)
		}
	}, "claude", "codex", "opencode")
}
