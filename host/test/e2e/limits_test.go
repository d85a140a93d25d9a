//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/model"
)

// outage is more requests than any agent makes before it gives up.
const outage = 1000

// formats holds the API that each agent speaks.
var formats = map[string]model.Format{
	"claude": model.Messages, "codex": model.Responses, "hermes": model.Chat, "opencode": model.Chat,
}

// accounts set up claude and codex so that they leave all retries to mam.
var accounts = map[string]func(*world){
	"claude": func(w *world) {
		w.useClaude(w.Folder)
		// Only a subscription has usage limits.
		w.World = w.With("ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=dummy", "CLAUDE_CODE_MAX_RETRIES=0")
	},
	"codex": func(w *world) {
		w.useCodex(w.Folder)
		config := filepath.Join(w.Home, ".codex/config.toml")
		const once = "request_max_retries = 0, stream_max_retries = 0, "
		w.Write(config, strings.Replace(w.Read(config), "wire_api", once+"wire_api", 1))
	},
}

// onEachAccount runs a test with a session "one" on each account.
// These tests mostly wait, so both agents share one place among the tests that run in parallel.
func onEachAccount(t *testing.T, test func(*testing.T, *world, model.Format)) {
	t.Parallel()
	var both sync.WaitGroup
	for agent, use := range accounts {
		both.Go(func() {
			t.Run(agent, func(t *testing.T) {
				w := newWorld(t, mux.Tmux)
				use(w)
				w.World = w.With("MAM_LIMIT_RESUME_S=1", "MAM_RETRY_AFTER_S=1")
				w.OK("create", "one", "--agent", agent, "--permissions", "auto")
				test(t, w, formats[agent])
			})
		})
	}
	both.Wait()
}

// typedFor returns the lines of mam's about a job that the model was last sent.
func (w *world) typedFor(id string) (lines []string) {
	for _, prompt := range w.model.Prompts() {
		if strings.Contains(prompt, job.ID(id).Pointer()) {
			lines = append(lines, prompt)
		}
	}
	return lines
}

func TestAUsageLimitOutlastsTheBudgetAndTheJobCompletesAfterTheReset(t *testing.T) {
	onEachAccount(t, func(t *testing.T, w *world, format model.Format) {
		reset := time.Now().Add(35 * time.Second).Truncate(time.Second)
		w.model.Fail(outage, model.UsageLimit(format, reset))
		id := w.Submit("one", "@say after the reset", "--timeout", "30")
		w.AwaitEvent(id, "stalled:limited")
		// From here on, a line typed too early would get the job done too early.
		w.model.Fail(0, model.Failure{})
		w.Run("job", "wait", id).Exits(0, "after the reset", reset.UTC().Format(time.RFC3339))
		for _, e := range w.Events(id) {
			if e.Timestamp.Before(reset) &&
				(e.Data.Source == job.ByAgent || strings.Contains(e.Detail, "clocks run again")) {
				t.Errorf("before the reset at %s: %+v", reset, e)
			}
		}
		if typed := w.typedFor(id); len(typed) != 2 || !strings.Contains(typed[1], "limit has lifted") ||
			w.Logged(id, "stalled:") != 1 {
			t.Errorf("typed %q\nlogged %+v", typed, w.Events(id))
		}
	})
}

func TestAFarResetEndsTheJobAndItsQueueWithTheTime(t *testing.T) {
	onEachAccount(t, func(t *testing.T, w *world, format model.Format) {
		reset := time.Now().Add(7 * time.Hour)
		w.model.Fail(outage, model.UsageLimit(format, reset))
		first, queued := w.Submit("one", "@say never", "--timeout", "40"), w.Submit("one", "@say never",
			"--timeout", "40")
		for _, id := range []string{first, queued} {
			w.Run("job", "wait", id).Exits(2, "usage_limited", reset.UTC().Format(time.RFC3339))
		}
		if w.Logged(queued, "delivered to") != 0 {
			t.Errorf("a job was typed at the limit: %+v", w.Events(queued))
		}
	})
}

func TestATurnThatAnAPIErrorEndedIsRetried(t *testing.T) {
	onEachAccount(t, func(t *testing.T, w *world, format model.Format) {
		w.model.Fail(outage, model.Overloaded(format))
		id := w.Submit("one", "@say in the end", "--timeout", "90")
		w.AwaitEvent(id, "retry 1 of")
		w.model.Fail(0, model.Failure{})
		w.Run("job", "wait", id).Exits(0, "in the end")
		if typed := w.typedFor(id); len(typed) != 1+w.Logged(id, "after an API error") ||
			w.Logged(id, "stalled:") != 0 {
			t.Errorf("typed %q\nlogged %+v", typed, w.Events(id))
		}
	})
}

func TestALapsedLoginIsToldOnceAndHoldsTheQueue(t *testing.T) {
	onEachAccount(t, func(t *testing.T, w *world, format model.Format) {
		told := filepath.Join(w.Dir, "told")
		w.Configure("notify_command: cat >> " + told)
		w.World = w.With("MAM_RETRY_AFTER_S=300")
		w.model.Fail(outage, model.Unauthorized(format))
		first, queued := w.Submit("one", "@say never"), w.Submit("one", "@say logged in", "--timeout", "90")
		w.AwaitEvent(first, "stalled:blocked")
		w.OK("job", "cancel", first)
		w.AwaitEvent(queued, "stalled:blocked")
		if j := w.Job(queued); j.Status != job.Pending || j.WaitingFor != job.Login || len(w.typedFor(first)) != 1 {
			t.Errorf("typed %q, and the queued job is %+v", w.model.Prompts(), j.Job)
		}
		w.model.Fail(0, model.Failure{})
		w.Enter("one", "I have logged in")
		w.Run("job", "wait", queued).Exits(0, "logged in")
		w.Await("the last notice", func() bool { return strings.Contains(w.Read(told), `"event":"completed"`) })
		if strings.Count(w.Read(told), "stalled:blocked") != 1 {
			t.Errorf("told:\n%s", w.Read(told))
		}
	})
}
