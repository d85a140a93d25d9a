package launch_test

import (
	"slices"
	"testing"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

func stop(w *sim.World, a *sim.Agent) launch.Stopped {
	w.T.Helper()
	w.Sessions.Panes = signalled{w.Panes, a}
	stopped, err := w.Sessions.Stop(w.T.Context(), w.Session(a.Name), "enough")
	w.Must(err)
	if s := w.Session(a.Name); s.Status != session.Stopped || s.Reason != "enough" || s.Run.Agent.PID != 0 {
		w.T.Fatalf("the stop left %+v", s)
	}
	return stopped
}

func TestAStopTypesOnlyWhatIsSafeAndInOrder(t *testing.T) {
	const (
		own                 = "Job 1 from mam: read this"
		escape, erase, exit = string(sdk.KeyEscape), string(sdk.KeyCtrlU), "/exit"
	)
	draft := func(text string) sdk.Observation {
		return sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true, Text: text}}
	}
	sim.Run(t, func(t *testing.T, w *sim.World) {
		for name, c := range map[session.Name]struct {
			seen sdk.Observation
			// turn is set for an agent that is at work.
			turn  sim.Script
			typed []string
			takes time.Duration
		}{
			"idle":       {seen: prompt, typed: []string{exit}},
			"own-line":   {seen: draft(own), typed: []string{erase, exit}},
			"draft":      {seen: draft("Job")},
			"dialog":     {seen: dialog},
			"unreadable": {seen: sdk.Observation{State: sdk.StateIdle}},
			"last-words": {
				turn:  func(t sim.Turn) { t.Work(2 * time.Second) },
				typed: []string{exit}, takes: 2 * time.Second,
			},
			"puts-back": {
				turn:  func(t sim.Turn) { t.Work(time.Hour); show(t.Agent, draft(own)) },
				typed: []string{escape, erase, exit}, takes: 3 * time.Second,
			},
			"deaf": {
				turn:  func(t sim.Turn) { t.Work(time.Hour); show(t.Agent, sdk.Observation{State: sdk.StateLimited}) },
				typed: []string{escape}, takes: 6 * time.Second,
			},
		} {
			a := w.Start(name, func(t sim.Turn) {
				if c.turn != nil {
					c.turn(t)
				}
			})
			s := rewrite(w, name, func(s *session.Session) {
				s.NoteTyped(session.TypedLine{Job: "1", Pointer: "Job 1", Text: own}, time.Now())
			})
			show(a, c.seen)
			if c.turn != nil {
				w.Must(w.Panes.Type(t.Context(), s, sdk.Stroke{Line: own}))
			}
			before, began := len(a.Typed("")), time.Now()
			stop(w, a)
			typed, took := a.Typed("")[before:], time.Since(began)
			if !slices.Equal(typed, c.typed) || took < c.takes || took > c.takes+2*pause {
				t.Errorf("%s was sent %q in %s, want %q in %s", name, typed, took, c.typed, c.takes)
			}
		}
	})
}

func TestAnAgentHasFiveSecondsToExitBeforeAnySignal(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := w.Start("a", sim.Obeys)
		a.Set(func(s *sim.State) { s.LostEnters = 1 })
		process, began := w.Session("a").Run.Agent, time.Now()
		const slow = 5*time.Second - pause
		time.AfterFunc(slow, func() {
			if process.Life() != proc.Alive {
				t.Error("it was signalled")
			}
			a.Die()
		})
		stop(w, a)
		wantElapsed(t, began, slow)
	})
}

func TestAStopEndsTheOpenJobsAnswersNoDialogAndMayBeRepeated(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := w.Start("a", func(t sim.Turn) { sim.Obeys(t); show(t.Agent, dialog) })
		running, queued := w.Submit("a", "started"), w.Submit("a", "completed")
		w.AwaitEvent(running, "stalled:blocked")

		var ended []job.ID
		for _, j := range stop(w, a).Jobs {
			ended = append(ended, j.ID)
		}
		w.Ends(running, "cancelled", "was stopped")
		w.Ends(queued, "target_not_found")
		if typed := a.Typed(""); len(typed) != 1 || !slices.Equal(ended, []job.ID{running, queued}) {
			t.Errorf("typed %q, and ended %q", typed, ended)
		}
		if again := stop(w, a); !again.Already || len(again.Jobs) > 0 {
			t.Errorf("the second stop: %+v", again)
		}
	})
}

func TestAStopPinsTheConversationThatTheAgentWentOnIn(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := w.Start("a", sim.Obeys)
		hold(a, "first")
		pin(w, "a")
		hold(a, "second")
		if s := stop(w, a).Session; len(s.Conversations) != 2 || s.Conversation().ID != "second" {
			t.Errorf("got %+v", s.Conversations)
		}
	})
}
