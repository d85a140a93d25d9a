package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// NotReadyError is an agent that runs but cannot take a job yet. Its pane is kept.
type NotReadyError struct {
	Session session.Session
	// Look is the last look. If it is a dialog, only a person can go on.
	Look   session.Look
	Waited time.Duration
}

// NeedsPerson reports whether the agent is waiting for an answer or a login.
func (e *NotReadyError) NeedsPerson() bool { return needsPerson(e.Look) }

func needsPerson(look session.Look) bool {
	return look.State == sdk.StateBlocked || look.State == sdk.StateNeedsLogin && !look.AtPrompt()
}

func (e *NotReadyError) Unwrap() error { return e.Look.Err }

func (e *NotReadyError) Error() string {
	s, screen := e.Session, lastWords(e.Look.Screen)
	switch {
	case e.NeedsPerson():
		question := text.Line(cmp.Or(e.Look.Detail, "(a dialog)"), 400)
		return fmt.Sprintf("%s is asking: %s\n"+
			"mam answers no dialog. The pane is kept; answer there with: mam attach %[1]s", s.Name, question)
	case e.Look.Err == nil && s.Spec.Plugin == config.GenericPlugin:
		return fmt.Sprintf("%s is not ready after %s: the idle pattern of %s does not match, "+
			"or its working pattern does. Its screen ends:\n%s\n"+
			"Correct the pattern until `mam explain %[1]s` says idle, then: mam stop %[1]s && mam resume %[1]s",
			s.Name, e.Waited, s.Spec.Agent, screen)
	case e.Look.Err != nil:
		return fmt.Sprintf("%s was started, but cannot be seen: %v\nEnd it with: mam stop %[1]s", s.Name, e.Look.Err)
	}
	agent := strings.TrimSpace(s.Spec.Agent + " " + e.Look.AgentVersion)
	return fmt.Sprintf("%s is not ready after %s: %s is %s. Its screen ends:\n%s\n"+
		"The pane is kept, and `mam explain %[1]s` says how it is judged; look with: mam attach %[1]s",
		s.Name, e.Waited, agent, e.Look.State, screen)
}

// Await returns when a started agent is ready for a job. It stops at a dialog,
// unless a person is there to answer it.
func (l *Launcher) Await(
	ctx context.Context, s session.Session, patience time.Duration, attended bool,
) (session.Session, error) {
	s, err := l.await(ctx, s, patience, attended)
	if s.Run.Resumer.PID == 0 {
		return s, err
	}
	s.Run.Resumer = proc.ID{}
	_, releaseErr := l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Run.Agent == s.Run.Agent {
			now.Run.Resumer = proc.ID{}
		}
		return nil
	})
	return s, cmp.Or(err, releaseErr)
}

func (l *Launcher) await(
	ctx context.Context, s session.Session, patience time.Duration, attended bool,
) (session.Session, error) {
	var look session.Look
	var asked time.Time
	ready, failures := false, 0
	proc.Poll(ctx, patience, func() bool {
		look = l.Panes.Look(ctx, s)
		switch {
		case !declines(look):
			asked = time.Time{}
		case asked.IsZero():
			asked = time.Now()
		case time.Since(asked) >= declineAfter:
			_ = l.Panes.Strike(ctx, s, look, []sdk.Stroke{look.Halt}, declines) // the next look tells
			asked = time.Now()
		}
		// Once the person has answered, a queued job may begin before the agent is seen idle.
		ready = look.AtPrompt() && look.Box.Readable || attended && look.Busy()
		failures++
		if look.Err == nil {
			failures = 0
		}
		return ready || look.Drift != "" || needsPerson(look) && !attended || failures == 3
	})
	switch {
	case ctx.Err() != nil:
		return s, fmt.Errorf("%w; %s is still starting, and `mam stop %[2]s` ends it", context.Cause(ctx), s.Name)
	case look.Drift != "" || s.Run.Agent.Life() == proc.Gone:
		return s, l.died(ctx, s)
	case !ready:
		return s, &NotReadyError{Session: s, Look: look, Waited: patience}
	}
	return l.confirm(ctx, s)
}

// declineAfter is how long a question stands before each key that declines it. An agent may empty
// its input just after drawing one, and Codex exits if it finds a lone Escape there.
const declineAfter = time.Second

// declines reports whether a starting agent asks about mam's own arguments, and its adapter has a key that says no.
func declines(look session.Look) bool { return look.State == sdk.StateStarting && look.CanHalt() }

// Unanswered returns a [*NotReadyError] if a running session that has no job waits for a person.
func (l *Launcher) Unanswered(ctx context.Context, s session.Session) error {
	queue, err := l.Registry.Queue(ctx, s.ID)
	if err != nil {
		return err
	}
	return Standing{Session: s, Queue: queue, Look: l.Panes.Look(ctx, s)}.Unanswered()
}

// Unanswered is [Launcher.Unanswered] for a session that has been looked at.
func (st Standing) Unanswered() error {
	if len(st.Queue) == 0 && needsPerson(st.Look) {
		return &NotReadyError{Session: st.Session, Look: st.Look}
	}
	return nil
}

// confirm pins a ready agent's conversation. Some agents open a blank one when they cannot find the one asked for.
func (l *Launcher) confirm(ctx context.Context, s session.Session) (session.Session, error) {
	l.Panes.Label(ctx, s)
	wanted := s.Conversation()
	found := l.Panes.Discover(ctx, []session.Session{s})[0]
	if !wanted.Stored || found.ID == "" || strings.EqualFold(string(found.ID), string(wanted.ID)) {
		return l.Panes.Record(ctx, s, found.Discovery)
	}
	failure := fmt.Errorf("%s opened conversation %s instead of %s, and was stopped again", s.Name, found.ID, wanted.ID)
	status := session.Stopped
	if queue, _ := l.Registry.Queue(ctx, s.ID); len(queue) > 0 {
		status = session.Exited // nobody has asked for its jobs to end
	}
	return s, errors.Join(failure, l.retire(ctx, s, status, "it did not reopen its conversation"))
}

// died clears away an agent that ended while starting, and returns its last words.
func (l *Launcher) died(ctx context.Context, s session.Session) error {
	how := "lost its pane"
	if exit, ok := keeper.ExitOf(ctx, s.Run.Dir, s.Run.Keeper); ok {
		how = exit.String()
	}
	// The keeper prints its notice after all that the agent wrote, so once that shows, the rest has too.
	var screen string
	proc.Poll(ctx, time.Second, func() bool {
		look := l.Panes.Look(ctx, s)
		screen = look.Screen
		return look.Drift != session.AgentExited || strings.Contains(screen, keeper.ExitNotice)
	})
	failure := fmt.Errorf("%s did not start: %s %s", s.Name, s.Spec.Agent, how)
	if words := lastWords(screen); words != "" {
		failure = fmt.Errorf("%w. Its last words:\n%s", failure, words)
	}
	failure = errors.Join(failure, rootAdvice(s.Spec))
	if s.Resumed {
		return errors.Join(failure, l.retire(ctx, s, session.Exited, "it "+how+" while resuming"))
	}
	return errors.Join(failure, l.discard(ctx, s))
}

func lastWords(screen string) string {
	plain, _, _ := strings.Cut(text.Screen(screen), keeper.ExitNotice)
	plain = strings.TrimRight(plain, "\n")
	if plain == "" {
		return ""
	}
	const most = 20
	rows := strings.Split(plain, "\n")
	return "  | " + strings.Join(rows[max(0, len(rows)-most):], "\n  | ")
}
