//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestMoreAgentsAskOnlyBeyondTheJob(t *testing.T) {
	eachOfMore(t, func(t *testing.T, w *world, agent string) {
		// The agents' rules cannot name a folder whose path needs quotes.
		w.World = w.In(w.Mkdir(w.Dir, "plain"))
		w.use(agent)
		w.OK("create", "one", "--agent", agent)
		first := w.Submit("one", "@say unasked")
		w.Run("job", "wait", first).Exits(0, "unasked")
		if w.Logged(first, "stalled:") > 0 {
			t.Errorf("got %+v", w.Events(first))
		}
		if agent == "pi" {
			return // it asks for nothing
		}
		for named, beyond := range map[string]string{
			"chmod": "@sh chmod 700 .", "mam version": "@sh " + w.Mam + " version",
			"made.txt": "@write " + w.Folder + "/made.txt",
		} {
			id := w.Submit("one", beyond)
			w.AwaitEvent(id, "stalled:blocked")
			if w.Logged(id, named) == 0 {
				t.Errorf("nobody is told of %s: %+v", named, w.Events(id))
			}
			w.approve("one", agent)
			w.OK("job", "wait", id)
		}
	})
}

// approve allows what an agent asks, this once.
func (w *world) approve(name, agent string) {
	w.Await("the dialog to close", func() bool {
		if w.Session(name).State != sdk.StateBlocked {
			return true
		}
		key := "1"
		if agent == "grok" {
			key = onceChoice.FindStringSubmatch(w.OK("peek", name).Stdout)[1]
		}
		w.press(name, key)
		// An agent drops a key that comes in a dialog's first moments.
		return proc.Poll(w.T.Context(), 3*time.Second, func() bool { return w.Session(name).State != sdk.StateBlocked })
	})
}

var onceChoice = regexp.MustCompile(`(?m)(\d) \(.\) Yes(?:, proceed)?$`)

func TestMoreAgentsAreCancelledSpareADraftAndAreFollowedToANewConversation(t *testing.T) {
	eachOfMore(t, func(t *testing.T, w *world, agent string) {
		w.OK("create", "one", "--agent", agent, "--permissions", "auto")
		id := w.Submit("one", "@sh env sleep 601")
		w.Await("the command", func() bool { return w.runs("sleep", "601") })
		w.AwaitState("one", sdk.StateWorking)
		w.OK("job", "cancel", id)
		w.Await("the command to end", func() bool { return !w.runs("sleep", "601") })
		w.Do("one", "@say next").Exits(0, "next")
		before := w.Session("one").ConversationID

		w.AwaitState("one", sdk.StateIdle)
		w.Type("one", "my own words")
		w.AwaitScreen("one", "my own words")
		id = w.Submit("one", "@say at last")
		w.AwaitEvent(id, "draft")
		w.press("one", "C-u")
		w.Run("job", "wait", id).Exits(0, "at last")
		if used := w.Job(id); used.Tokens.Total() == 0 {
			t.Errorf("no tokens are counted: %+v", used)
		}

		w.AwaitState("one", sdk.StateIdle)
		w.Enter("one", map[bool]string{true: "/clear", false: "/new"}[agent == "gemini" || agent == "qwen"])
		w.Await("an empty conversation", func() bool {
			e := rig.JSON[view.Explanation](w.World, "explain", "one")
			if e.Draft != "" {
				w.Enter("one", "") // the first may have come too soon after the paste
			}
			return !strings.Contains(e.Screen, "done.")
		})
		w.Do("one", "@say afresh").Exits(0, "afresh")
		after := w.Session("one").ConversationID
		if after == before {
			t.Errorf("the conversation is still %s", after)
		}
		w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, string(before), string(after))
	})
}

func TestMoreAgentsAreReadInANarrowPaneAndInEachKindOfTerminal(t *testing.T) {
	eachOfMore(t, func(t *testing.T, w *world, agent string) {
		w.Write(w.Mux.Config, "set -g window-style 'fg=#202020,bg=#ffffff'\nset-environment -g COLORTERM truecolor\n")
		w.OK("create", "one", "--agent", agent, "--permissions", "auto")
		for _, width := range []string{"200", "60"} {
			w.Mux.Tmux("resize-window", "-t", w.Session("one").Pane, "-x", width, "-y", "30")
			id := w.Submit("one", "@sleep 3s\n@say "+width)
			w.AwaitEvent(id, "started")
			w.AwaitState("one", sdk.StateWorking)
			w.Run("job", "wait", id).Exits(0, width)
			w.AwaitState("one", sdk.StateIdle)
		}
		if e := rig.JSON[view.Explanation](w.World, "explain", "one"); e.Matched == "" {
			t.Errorf("got %+v", e)
		}
	})
}

func TestMoreAgentsAreRetriedAfterAnErrorAndSeenAtALapsedLoginAndALimit(t *testing.T) {
	eachOfMore(t, func(t *testing.T, w *world, agent string) {
		w.World = w.With("MAM_RETRY_AFTER_S=1")
		w.OK("create", "one", "--agent", agent, "--permissions", "auto")
		format := formatOf(agent)
		for _, c := range []struct {
			failure model.Failure
			event   string
		}{{model.BadRequest(format), "retry 1 of"}, {model.Unauthorized(format), "stalled:blocked"}} {
			w.model.Fail(outage, c.failure)
			id := w.Submit("one", "@say in the end")
			w.AwaitEvent(id, c.event)
			w.model.Fail(0, model.Failure{})
			w.Run("job", "wait", id).Exits(0, "in the end")
			w.AwaitState("one", sdk.StateIdle)
		}

		limit := model.UsageLimit(format, time.Now().Add(2*time.Hour))
		if agent == "qwen" {
			limit = model.QuotaExhausted(format) // it sits out a stated wait, and shows only that it works
		}
		w.model.Fail(outage, limit)
		id := w.Submit("one", "@say never")
		w.AwaitEvent(id, "stalled:limited")
		if j := w.Job(id); j.Status != job.Running || agent == "gemini" && w.Logged(id, " until 20") == 0 {
			t.Errorf("it is %s: %+v", j.Status, w.Events(id))
		}
		w.OK("stop", "one")
	})
}

func TestMoreAgentsWaitForTrustExceptUnderFull(t *testing.T) {
	eachOfMore(t, func(_ *testing.T, w *world, agent string) {
		w.Write(".agents/skills/one/SKILL.md", "---\nname: one\ndescription: A skill.\n---\nDo nothing.\n")
		w.Write("AGENTS.md", "Be brief.\n")
		w.Write(w.Home+"/.copilot/config.json", "{}")
		// Gemini asks about mam's folder only after it has drawn its input box.
		w.Write(w.Home+"/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, w.Folder))
		if agent != "qwen" {
			w.Run("create", "one", "--agent", agent, "--permissions", "auto").Exits(1, "is asking", "rust")
			w.OK("stop", "one")
		}
		w.OK("create", "two", "--agent", agent, "--permissions", "full")
	})
}

func TestMoreGeminiTakesJobsInItsFocusedViewAndInVimMode(t *testing.T) {
	w := onTmux(t)
	w.use("gemini")
	w.Write(w.Home+"/.gemini/state.json", `{"focusUiEnabled": true}`)
	settings := w.Home + "/.gemini/settings.json"
	w.Write(settings, strings.Replace(w.Read(settings), `"general": {`, `"general": {"vimMode": true, `, 1))
	w.OK("create", "one", "--agent", "gemini", "--permissions", "auto")
	id := w.Submit("one", "@sleep 3s\n@say focused")
	w.AwaitEvent(id, "started")
	w.AwaitState("one", sdk.StateWorking)
	w.Run("job", "wait", id).Exits(0, "focused")
	w.Do("one", "@say again").Exits(0, "again")
}

func TestMoreCopilotTakesAJobWhileAShellOfTheLastOneRuns(t *testing.T) {
	w := onTmux(t)
	w.use("copilot")
	w.OK("create", "one", "--agent", "copilot", "--permissions", "auto")
	w.Do("one", `@call bash {"command":"sleep 601","description":"serve","mode":"async"}`).Exits(0)
	w.AwaitScreen("one", "Waiting for background shells")
	w.Do("one", "@say next", "--timeout", "40").Exits(0, "next")
}
