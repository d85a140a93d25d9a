package dispatch_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// turns is an agent that takes each line with the next of these scripts, and then obeys.
func turns(scripts ...sim.Script) sim.Script {
	var taken atomic.Int64
	return func(t sim.Turn) {
		if n := int(taken.Add(1)); n <= len(scripts) {
			scripts[n-1](t)
			return
		}
		sim.Obeys(t)
	}
}

// completes reports on whichever job the line names, as an agent does that has been told to go on.
func completes(result string) sim.Script {
	return func(t sim.Turn) { _ = t.Report(job.Done, result) } // the job's log shows a refusal
}

// fails ends a turn in a state that the agent has recorded. lasts is for a limit.
func fails(state sdk.State, lasts time.Duration) sim.Script {
	return func(t sim.Turn) {
		sim.Obeys(t)
		t.Set(func(s *sim.State) {
			s.State, s.Detail, s.Since, s.TurnEnded = state, "the agent's own words", time.Now(), true
			if lasts > 0 {
				s.Until = time.Now().Add(lasts)
			}
		})
	}
}

// afterASecond works for that long first.
func afterASecond(script sim.Script) sim.Script {
	return func(t sim.Turn) {
		if t.Work(time.Second) {
			script(t)
		}
	}
}

// loggedAt waits for an event of a job that holds some words, and returns its time.
func loggedAt(w *sim.World, id job.ID, words string) time.Time {
	w.T.Helper()
	w.AwaitEvent(id, words)
	events, err := w.Registry.Events(w.T.Context(), id, 0)
	w.Must(err)
	i := slices.IndexFunc(w.Story(id), func(line string) bool { return strings.Contains(line, words) })
	return events[i].Timestamp
}

// lookGap is the most that two routine looks add to a wait: one to see that it begins, and one that it is over.
const lookGap = 2 * time.Second

// took fails the test unless the time from one moment to another is as long as wanted, or at most slack longer.
func took(w *sim.World, what string, from, to time.Time, want, slack time.Duration) {
	w.T.Helper()
	if got := to.Sub(from); got < want || got > want+slack {
		w.T.Errorf("%s came after %s, want %s", what, got, want)
	}
}

// typed fails the test unless an agent has been sent so many lines or keys that hold some words.
func typed(w *sim.World, agent *sim.Agent, words string, want int) {
	w.T.Helper()
	if got := len(agent.Typed(words)); got != want {
		w.T.Errorf("%q was typed %d times, want %d: %q", words, got, want, agent.Typed(""))
	}
}

// logged fails the test unless a job's log has so many events that hold some words.
func logged(w *sim.World, id job.ID, words string, want int) {
	w.T.Helper()
	if got := w.Count(id, words); got != want {
		w.T.Errorf("%q was logged %d times, want %d: %q", words, got, want, w.Story(id))
	}
}

// toldOnce fails the test unless the person has been shown just one message that holds some words.
func toldOnce(w *sim.World, words string) {
	w.T.Helper()
	w.Pass(time.Second)
	if got := len(w.Panes.Told(words)); got != 1 {
		w.T.Errorf("%q was told %d times: %q", words, got, w.Panes.Told(""))
	}
}
