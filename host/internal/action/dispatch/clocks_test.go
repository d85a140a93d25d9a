package dispatch_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

func TestTheBudgetEndsAWorkingJobAndTheNextWaitsUntilTheAgentIsIdle(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Terms.Budget = 2300 * time.Millisecond
		w.Start("a", sim.Obeys).Set(func(s *sim.State) { s.Screen = "hard at work" })
		first, second := w.Submit("a", "started; work 6s; completed late"), w.Submit("a", "completed")
		spent := w.Ends(first, "wall_clock_timeout")
		took(w, "the time-out", spent.Delivered, spent.Ended, w.Terms.Budget, 0)
		w.Await("the second job to find the agent busy", func() bool {
			return w.Job(second).Delivery.Hindrance == job.Busy
		})
		took(w, "the next job", spent.Delivered, w.Ends(second, "completed").Delivered, 6*time.Second, lookGap)

		_, err := w.Jobs.Collect(t.Context(), spent)
		w.Must(err)
		events, err := w.Registry.Events(t.Context(), first, 0)
		w.Must(err)
		if late := events[len(events)-1]; late.Kind != job.Done || !late.Data.Refused {
			t.Errorf("the late report is logged as %+v", late)
		}
		w.Ends(first, "wall_clock_timeout")
		if screen := w.Text(first, registry.Screen); !strings.Contains(screen, "hard at work") {
			t.Errorf("the screen was not kept: %q", screen)
		}
	})
}

func TestSilenceEndsALostPointerOrAStoppedAgentAndNeverAWorkingOne(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Idle = 3 * time.Second
		w.Start("deaf", sim.Obeys).Set(func(s *sim.State) { s.LostEnters = 99 })
		w.Start("working", sim.Obeys)
		stopped := w.Start("stopped", sim.Obeys)
		slow, frozen := w.Submit("working", "started; work 8s; completed"), w.Submit("stopped", "started; work 1h")
		lost := w.Submit("deaf", "completed")
		w.AwaitEvent(frozen, "started")
		w.Pass(time.Second)
		stopped.Freeze()
		since := time.Now()

		j := w.Ends(lost, "deadline_timeout", "never seen to take")
		took(w, "the end of the lost job", j.Delivered, j.Ended, w.Terms.Idle, 0)
		j = w.Ends(frozen, "deadline_timeout", "is stopped")
		took(w, "the end of the stopped job", since, j.Ended, w.Terms.Idle, lookGap)
		w.Ends(slow, "completed")
	})
}

func TestAnAgentGetsExtensionsForProgressUnderTheCapAndAPersonAnyNumber(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Terms.ExtendCap, w.Terms.ExtendMax = 100*time.Second, 3
		w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; work 1h")
		w.AwaitEvent(id, "started")
		first := w.Job(id)
		for _, step := range []struct{ detail, answer string }{
			{"extend_request:soon", "whole number"},
			{"extend_request:60", "extend_granted:60"},
			{"extend_request:60", "no progress was reported"},
			{"half way", "half way"},
			{"extend_request:60 for the tests", "extend_granted:40"},
			{"extend_request:1", "cap of 1m40s"},
		} {
			w.Must(sim.Report(first, job.Progress, step.detail))
			w.AwaitEvent(id, step.answer)
		}
		_, err := w.Jobs.Extend(t.Context(), w.Job(id), time.Hour)
		w.Must(err)

		published, err := os.ReadFile(filepath.Join(first.Mailbox(), "job.json"))
		w.Must(err)
		var card mailbox.Card
		w.Must(json.Unmarshal(published, &card))
		const more = time.Hour + 100*time.Second
		took(w, "the new deadline", first.Clocks.Deadline, w.Job(id).Clocks.Deadline, more, 0)
		took(w, "the published deadline", first.Clocks.Deadline, card.Deadline, more, 0)
	})
}

func TestAUsageLimitPausesTheClocksAndTheAgentIsToldToGoOn(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		const limit = 7 * time.Second
		w.Terms.Budget = 5 * time.Second
		agent := w.Start("a", turns(afterASecond(fails(sdk.StateLimited, limit)), afterASecond(completes("went on"))))
		id := w.Submit("a", "started")
		j := w.Ends(id, "completed: went on")
		took(w, "the ending", j.Delivered, j.Ended, 2*time.Second+limit+w.Terms.LimitResume, lookGap)
		paused, resumed := loggedAt(w, id, "stalled:limited"), loggedAt(w, id, "clocks run again")
		took(w, "the deadline", j.Delivered, j.Clocks.Deadline, w.Terms.Budget+resumed.Sub(paused), 0)
		logged(w, id, "stalled:limited", 1)
		logged(w, id, "clocks run again", 1)
		typed(w, agent, "the usage limit has lifted", 1)
	})
}

func TestALimitThatOutlastsTheWaitEndsTheJobAndThoseBehindIt(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		agent := w.Start("a", afterASecond(fails(sdk.StateLimited, 7*time.Hour)))
		j := w.Ends(w.Submit("a", "started"), "usage_limited", "usage limit until 2000-01-01T07:00:01Z")
		took(w, "the ending", j.Delivered, j.Ended, time.Second, lookGap)
		w.Ends(w.Submit("a", "completed"), "usage_limited")
		typed(w, agent, "", 1)
	})
}
