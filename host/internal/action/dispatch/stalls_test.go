package dispatch_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

const (
	nudge     = "if the task"
	idleAfter = 3 * time.Second
)

// impatient makes the world's jobs stall soon, and end in time for a second nudge to have come.
func impatient(w *sim.World) { w.Terms.Stall.IdleAfter, w.Terms.Budget = idleAfter, 4*idleAfter }

func TestAnIdleAgentIsNudgedAndThePersonIsTold(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		impatient(w)
		w.Start("a", turns(sim.Obeys, completes("reminded"))).Set(func(s *sim.State) { s.Screen = "at rest" })
		id := w.Submit("a", "started")
		j := w.Ends(id, "completed: reminded")
		took(w, "the nudge", j.Delivered, loggedAt(w, id, "stalled:idle"), idleAfter, lookGap)
		toldOnce(w, "stalled:idle")
		toldOnce(w, "completed")
		if screen := w.Text(id, registry.Screen); !strings.Contains(screen, "at rest") {
			t.Errorf("the screen was not kept: %q", screen)
		}
	})
}

func TestAnAgentThatStaysIdleIsNudgedOnlyOnce(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		impatient(w)
		agent := w.Start("a", sim.Obeys)
		id := w.Submit("a", "started")
		w.Ends(id, "wall_clock_timeout")
		typed(w, agent, nudge, 1)
		logged(w, id, "stalled:idle", 1)
		logged(w, id, "it has had its one reminder", 1)
	})
}

func TestNoNudgeWithBackgroundWorkOrWithTheWatchOff(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		impatient(w)
		busy, unwatched := w.Start("busy", sim.Obeys), w.Start("unwatched", sim.Obeys)
		busy.Set(func(s *sim.State) { s.Background = true })
		jobs := map[*sim.Agent]job.ID{busy: w.Submit(busy.Name, "started")}
		w.Terms.Stall.Off = true
		jobs[unwatched] = w.Submit(unwatched.Name, "started")
		for agent, id := range jobs {
			w.Ends(id, "wall_clock_timeout")
			typed(w, agent, nudge, 0)
			logged(w, id, "stalled:", 0)
		}
		logged(w, jobs[busy], "has work in the background", 1)
	})
}

func TestAnAPIErrorIsRetriedAfterAWaitThatDoubles(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		const wait = 3 * time.Second
		w.Terms.Stall.RetryAfter = wait
		overloaded := fails(sdk.StateAPIError, 0)
		agent := w.Start("a", turns(overloaded, overloaded, completes("third time")))
		id := w.Submit("a", "started")
		j := w.Ends(id, "completed: third time")
		first, second := loggedAt(w, id, "retry 1 of 3"), loggedAt(w, id, "retry 2 of 3")
		took(w, "the first retry", j.Delivered, first, wait, lookGap)
		took(w, "the second retry", first, second, 2*wait, lookGap)
		typed(w, agent, "ended with an error", 2)
	})
}

func TestJobsWaitForALoginAndThePersonIsToldOnce(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agent := w.Start("a", turns(fails(sdk.StateNeedsLogin, 0)))
		first, second := w.Submit("a", "started"), w.Submit("a", "completed logged in")
		w.AwaitEvent(first, "stalled:blocked")
		_, err := w.Jobs.Cancel(t.Context(), first, "")
		w.Must(err)
		w.AwaitEvent(second, "stalled:blocked")
		if j := w.Job(second); j.Status != job.Pending || j.Delivery.Hindrance != job.Login {
			t.Errorf("got %+v", j)
		}
		agent.Set(func(s *sim.State) { s.State = sdk.StateIdle })
		w.Ends(second, "completed: logged in")
		toldOnce(w, "completed")
		toldOnce(w, "stalled:blocked")
	})
}

func TestAPaneThatCannotBeSeenIsReportedAndPickedUpAgain(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Stall.LostAfter = 3 * time.Second
		agent := w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; work 1h")
		w.AwaitEvent(id, "started")
		agent.Set(func(s *sim.State) { s.Err = errors.New("no server") })
		failed, lost := loggedAt(w, id, "stalled:watch_error no server"), loggedAt(w, id, "stalled:watch_lost")
		took(w, "the loss", failed, lost, w.Terms.Stall.LostAfter, lookGap)
		w.Pass(5 * time.Second)
		agent.Set(func(s *sim.State) { s.Err = nil })
		w.AwaitEvent(id, "can be seen again")
		w.Must(sim.Report(w.Job(id), job.Done, ""))
		w.Ends(id, "completed")
		logged(w, id, "stalled:", 2)
	})
}

func TestADraftThatHoldsUpAJobIsToldOfAndTheNudgeWaitsForIt(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Terms.Stall.IdleAfter = idleAfter
		agent := w.Start("a", turns(sim.Obeys, completes("reminded")))
		id := w.Submit("a", "started; work 1s")
		w.AwaitEvent(id, "started")
		agent.Set(func(s *sim.State) { s.Box.Text = "my own words" })
		took(w, "the notice", w.Job(id).Delivered, loggedAt(w, id, "stalled:draft"), time.Second+idleAfter, lookGap)
		w.Pass(idleAfter)
		toldOnce(w, "stalled:draft")
		typed(w, agent, "", 1)
		agent.Set(func(s *sim.State) { s.Box.Text = "" })
		w.Ends(id, "completed: reminded")
	})
}
