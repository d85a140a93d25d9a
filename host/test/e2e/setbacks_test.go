//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// An agent's start costs more than any of these steps, so one session takes them all.
func TestASessionWorksOnAfterACancelADenialAndARefusedLogin(t *testing.T) {
	eachAgent(t, func(_ *testing.T, w *world, agent string) {
		w.World = w.With("MAM_RETRY_AFTER_S=1")
		task, denied := w.forbid(agent)
		w.OK("create", "one", "--agent", agent, "--permissions", "auto")
		w.cancelLetsTheNextJobIn()
		w.denialsAreShownOnce(task, denied)
		if agent == "claude" || agent == "opencode" {
			w.OK("create", "helper", "--agent", "example")
			w.delegates("")
		}

		w.refuseLogin(agent)
		w.Do("one", "@say after", "--timeout", "60").Exits(0, "after")

		switch agent {
		case "codex":
			w.AwaitState("one", sdk.StateIdle)
			w.model.Fail(1, model.UsageLimit(model.Responses, time.Now().Add(time.Hour)))
			w.Enter("one", "hello")
			w.AwaitState("one", sdk.StateLimited)
			w.Enter("one", "hello again")
		case "hermes": // The person's own prompt ends the state too.
			w.refuseLogin(agent)
			w.Enter("one", "hello again")
			w.AwaitScreen("one", model.Answer)
		}
		w.fillContext(agent)
	}, "claude", "codex", "hermes", "opencode")
}

// cancelLetsTheNextJobIn interrupts a job of the session "one", sees the next through, and leaves the session idle.
func (w *world) cancelLetsTheNextJobIn() {
	slow, next := w.Submit("one", "@sleep 10m"), w.Submit("one", "@say next")
	w.AwaitEvent(slow, "started")
	w.AwaitState("one", sdk.StateWorking)
	w.OK("job", "cancel", slow)
	w.Run("job", "wait", next).Exits(0, "next")
	w.AwaitState("one", sdk.StateIdle)
}

// forbid sees to it that an agent's own policy denies a task, and returns that task and the denials.
func (w *world) forbid(agent string) (task string, denied []string) {
	switch agent {
	case "claude":
		return "@write .npmrc\n@write .vscode/settings.json", []string{"Write .npmrc", "Write .vscode/settings.json"}
	case "codex":
		outside := filepath.Join(w.Mkdir(w.Dir, "outside"), "file")
		task = "@sh touch " + outside + "\n@write " + outside
		return task, []string{"exec_command touch " + outside, "apply_patch " + outside}
	case "hermes":
		config := filepath.Join(w.Home, ".hermes/config.yaml")
		w.Write(config, strings.Replace(w.Read(config), "mode: manual", "mode: manual, deny: ['uname *']", 1))
		return "@sh uname -a", []string{"terminal uname -a"}
	default:
		config := filepath.Join(w.Home, "opencode.json")
		w.Write(config, strings.Replace(w.Read(config), `"cat *": "allow"`, `"uname *": "deny"`, 1))
		return "@sh uname -a", []string{"bash uname -a"}
	}
}

func (w *world) denialsAreShownOnce(task string, want []string) {
	id := w.Submit("one", task+"\n@sh false")
	w.OK("job", "wait", id)
	denials := w.Job(id).Denials
	got := view.All(denials, func(d view.Denial) string { return d.What })
	if !slices.Equal(got, want) || denials[0].Reason == "" {
		w.T.Fatalf("got %+v, want %q", denials, want)
	}
	w.Run("job", "show", id).Exits(0, "Denied     "+want[0])
	w.Run("log").Exits(0, "denied: "+want[0])

	next := w.Submit("one", "@sleep 1s")
	w.OK("job", "wait", next)
	story := slices.DeleteFunc(rig.JSON[[]view.Entry](w.World, "log"), func(e view.Entry) bool {
		return e.Denial == nil
	})
	if len(story) != len(want) || len(w.Job(next).Denials) > 0 {
		w.T.Errorf("the log has %+v", story)
	}
}

// fillContext has the model refuse the conversation as too long, even to compact it, until a job shows that.
func (w *world) fillContext(agent string) {
	w.AwaitState("one", sdk.StateIdle)
	w.model.Fail(outage, model.TooLong(formats[agent]))
	id := w.With("MAM_RETRY_AFTER_S=2").Submit("one", "@say never")
	r, err := registry.Open(w.T.Context(), w.State)
	w.Must(err)
	defer r.Close()
	w.Await("a full context", func() bool {
		j, err := r.Job(w.T.Context(), job.ID(id))
		return err == nil && j.Trouble.ContextFull
	})
}

// refuseLogin leaves the session "one" in need of a login, and the model ready to accept the next request.
func (w *world) refuseLogin(agent string) {
	w.AwaitState("one", sdk.StateIdle)
	w.model.Fail(outage, model.Unauthorized(formats[agent]))
	w.Enter("one", "hello")
	w.AwaitState("one", sdk.StateNeedsLogin)
	w.model.Fail(0, model.Failure{})
}
