package launch_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

const patience = 10 * time.Second

// starting returns the agent of session a, which has not drawn its prompt yet.
func starting(w *sim.World) *sim.Agent {
	a := w.Start("a", sim.Obeys)
	show(a, sdk.Observation{State: sdk.StateStarting})
	return a
}

func await(w *sim.World, attended bool) error {
	_, err := w.Sessions.Await(w.T.Context(), w.Session("a"), patience, attended)
	return err
}

func TestAnAgentIsReadyOnceItsBoxCanBeReadAndIsThenPinnedAndReleased(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := starting(w)
		hold(a, "first")
		self, err := proc.Self()
		w.Must(err)
		rewrite(w, "a", func(s *session.Session) { s.Run.Resumer = self })
		time.AfterFunc(2*time.Second, func() { show(a, sdk.Observation{State: sdk.StateWorking}) })
		time.AfterFunc(4*time.Second, func() { show(a, sdk.Observation{State: sdk.StateIdle}) })
		time.AfterFunc(6*time.Second, func() { show(a, prompt) })
		began := time.Now()
		w.Must(await(w, false))
		wantElapsed(t, began, 6*time.Second)
		if s := w.Session("a"); s.Conversation().ID != "first" || s.Run.Resumer.PID != 0 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestAQuestionAboutMamsOwnHooksIsDeclinedAfterEachSecondThatItStands(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := starting(w)
		loading := sdk.Observation{State: sdk.StateStarting}
		question := sdk.Observation{State: sdk.StateStarting, Halt: sdk.Stroke{Key: sdk.KeyEscape}}
		var keys []int
		for i, seen := range []sdk.Observation{question, loading, question, question, question, prompt} {
			time.AfterFunc(time.Duration(i+1)*900*time.Millisecond, func() {
				keys = append(keys, len(a.Typed("escape")))
				show(a, seen)
			})
		}
		w.Must(await(w, false))
		if want := []int{0, 0, 0, 0, 1, 2}; !slices.Equal(keys, want) {
			t.Errorf("the keys so far, at each step: got %v, want %v", keys, want)
		}
		if typed := a.Typed(""); strings.Join(typed, " ") != "escape escape" {
			t.Errorf("typed %q", typed)
		}
	})
}

// lagging is a multiplexer that takes two seconds to press a key.
type lagging struct{ *sim.Panes }

func (p lagging) Type(ctx context.Context, s session.Session, stroke sdk.Stroke) error {
	time.Sleep(2 * time.Second)
	return p.Panes.Type(ctx, s, stroke)
}

func TestADeclineThatArrivesLateIsGivenItsSecondToo(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := starting(w)
		w.Panes.Terminal = lagging{w.Panes}
		show(a, sdk.Observation{State: sdk.StateStarting, Halt: sdk.Stroke{Key: sdk.KeyEscape}})
		time.AfterFunc(3500*time.Millisecond, func() { show(a, prompt) })
		w.Must(await(w, false))
		if typed := a.Typed(""); strings.Join(typed, " ") != "escape" {
			t.Errorf("typed %q", typed)
		}
	})
}

func TestADialogEndsTheWaitAtOnceUnlessAPersonIsThereToAnswer(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := starting(w)
		login := sdk.Observation{State: sdk.StateNeedsLogin, Detail: "Select a login method"}
		began := time.Now()
		for _, seen := range []sdk.Observation{login, dialog} {
			show(a, seen)
			for _, err := range []error{await(w, false), w.Sessions.Unanswered(t.Context(), w.Session("a"))} {
				wantError(t, err, seen.Detail, "mam attach a")
				if waiting, ok := errors.AsType[*launch.NotReadyError](err); !ok || !waiting.NeedsPerson() {
					t.Errorf("no person is asked for by: %v", err)
				}
			}
		}
		wantElapsed(t, began, 0)

		// A queued job may begin before the prompt is seen.
		time.AfterFunc(5*time.Second, func() { show(a, sdk.Observation{State: sdk.StateWorking}) })
		w.Must(await(w, true))
		wantElapsed(t, began, 5*time.Second)
		if typed := a.Typed(""); len(typed) > 0 {
			t.Errorf("the dialog was sent %q", typed)
		}
	})
}

func TestAnAgentThatIsNotReadyInTimeIsKeptAndTheEndOfItsScreenIsShown(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := starting(w)
		a.Set(func(s *sim.State) { s.Screen = "banner\n" + strings.Repeat("loading\n", 19) + "nearly there\n" })
		began := time.Now()
		err := await(w, false)
		wantElapsed(t, began, patience)
		wantError(t, err, "not ready after 10s", "is starting", "| nearly there", "mam attach a")
		if strings.Contains(err.Error(), "banner") {
			t.Errorf("more than 20 rows are shown: %v", err)
		}

		rewrite(w, "a", func(s *session.Session) { s.Spec.Plugin = config.GenericPlugin })
		wantError(t, await(w, false), "the idle pattern of sim does not match", "mam stop a && mam resume a")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = w.Sessions.Await(ctx, w.Session("a"), patience, false)
		wantError(t, err, "a is still starting", "mam stop a")
		if s := w.Session("a"); s.Status != session.Running || s.Run.Agent.Life() != proc.Alive {
			t.Errorf("got %+v", s)
		}
	})
}

// blinking fails the looks that its pattern marks with an x.
type blinking struct {
	*sim.Panes
	pattern string
	looks   int
}

var errNoAnswer = errors.New("no answer")

func (p *blinking) Look(ctx context.Context, s session.Session) session.Look {
	p.looks++
	switch {
	case p.looks > len(p.pattern):
		return p.Panes.Look(ctx, s)
	case p.pattern[p.looks-1] == 'x':
		return session.Look{Err: errNoAnswer}
	}
	return session.Look{}
}

func TestOnlyThreeFailedLooksInARowEndTheWait(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		w.Sessions.Panes = &blinking{Panes: w.Panes, pattern: "xx.xx"}
		w.Must(await(w, false))

		w.Sessions.Panes = &blinking{Panes: w.Panes, pattern: "xxx"}
		err := await(w, false)
		wantError(t, err, "cannot be seen", "mam stop a")
		if !errors.Is(err, errNoAnswer) {
			t.Errorf("the cause, which decides the exit code, is lost: %v", err)
		}
	})
}

func TestAnAgentThatDiesAtStartLeavesItsSessionOnlyIfThatWasResumed(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		dieSoon := func(a *sim.Agent) {
			a.Set(func(s *sim.State) { s.Screen = "no such model\n" + keeper.ExitNotice })
			time.AfterFunc(time.Second, a.Die)
		}
		dieSoon(starting(w))
		began := time.Now()
		wantError(t, await(w, false), "a did not start", "last words:\n  | no such model")
		wantElapsed(t, began, time.Second)
		if s, err := w.Registry.SessionNamed(t.Context(), w.Workspace, "a"); !errors.Is(err, registry.ErrNotFound) {
			t.Fatalf("left %+v: %v", s, err)
		}

		dieSoon(starting(w))
		rewrite(w, "a", func(s *session.Session) { s.Resumed = true })
		wantError(t, await(w, false), "no such model")
		if s := w.Session("a"); s.Status != session.Exited || !strings.Contains(s.Reason, "while resuming") {
			t.Errorf("got %+v", s)
		}
	})
}

// parting ends an agent once its conversation is known, in place of the signal that would race with the clock.
type parting struct {
	*sim.Panes
	agent *sim.Agent
}

func (p parting) Discover(ctx context.Context, all []session.Session) []pane.Finding {
	defer p.agent.Die()
	return p.Panes.Discover(ctx, all)
}

func TestAnAgentThatOpensAnotherConversationThanItsOwnIsStoppedAgain(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		a := w.Start("a", sim.Obeys)
		hold(a, "own")
		pin(w, "a")
		hold(a, "blank")
		w.Sessions.Panes = parting{w.Panes, a}
		wantError(t, await(w, false), "opened conversation blank instead of own")
		if s := w.Session("a"); s.Status != session.Stopped || s.Conversation().ID != "own" {
			t.Errorf("got %+v", s)
		}
	})
}
