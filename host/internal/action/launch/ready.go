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
	// Sight is the last look. If it is a dialog, only a person can go on.
	Sight  session.Sight
	Waited time.Duration
}

// NeedsPerson reports whether the agent is waiting for an answer or a login.
func (e *NotReadyError) NeedsPerson() bool { return needsPerson(e.Sight) }

func needsPerson(s session.Sight) bool {
	return s.State == sdk.StateBlocked || s.State == sdk.StateNeedsLogin && !s.AtPrompt()
}

func (e *NotReadyError) Unwrap() error { return e.Sight.Err }

func (e *NotReadyError) Error() string {
	s := e.Session
	switch {
	case e.NeedsPerson():
		return fmt.Sprintf("%s is asking: %s\nmam answers no dialog. The pane is kept; answer there with: "+
			"mam attach %[1]s",
			s.Name, text.Line(cmp.Or(e.Sight.Detail, "(a dialog)"), 400))
	case e.Sight.Err == nil && s.Spec.Plugin == config.GenericPlugin:
		return fmt.Sprintf("%s is not ready after %s: the idle pattern of %s does not match, "+
			"or its working pattern does. Its screen ends:\n%s\n"+
			"Correct the pattern, then: mam stop %[1]s && mam resume %[1]s", s.Name, e.Waited, s.Spec.Agent,
			lastWords(e.Sight.Screen))
	case e.Sight.Err != nil:
		return fmt.Sprintf("%s was started, but cannot be seen: %v\nEnd it with: mam stop %[1]s", s.Name, e.Sight.Err)
	}
	return fmt.Sprintf("%s is not ready after %s: %s %s is %s. Its screen ends:\n%s\nThe pane is kept; look with: "+
		"mam attach %[1]s",
		s.Name, e.Waited, s.Spec.Agent, cmp.Or(e.Sight.AgentVersion, "(version unknown)"), e.Sight.State,
		lastWords(e.Sight.Screen))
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

func (l *Launcher) await(ctx context.Context, s session.Session, patience time.Duration, attended bool,
) (session.Session, error) {
	var sight session.Sight
	ready, failures := false, 0
	proc.Poll(ctx, patience, func() bool {
		sight = l.Console.Look(ctx, s)
		// Once the person has answered, a queued job may begin before the agent is seen idle.
		ready = sight.AtPrompt() && sight.Box.Readable || attended && sight.Busy()
		failures++
		if sight.Err == nil {
			failures = 0
		}
		return ready || sight.Drift != "" || needsPerson(sight) && !attended || failures == 3
	})
	switch {
	case ctx.Err() != nil:
		return s, fmt.Errorf("%w; %s is still starting, and `mam stop %[2]s` ends it", context.Cause(ctx), s.Name)
	case sight.Drift != "" || s.Run.Agent.Life() == proc.Gone:
		return s, l.died(ctx, s)
	case !ready:
		return s, &NotReadyError{Session: s, Sight: sight, Waited: patience}
	}
	return l.confirm(ctx, s)
}

// Unanswered returns a [*NotReadyError] if a running session that has no job waits for a person.
func (l *Launcher) Unanswered(ctx context.Context, s session.Session) error {
	queue, err := l.Registry.Queue(ctx, s.ID)
	if err != nil {
		return err
	}
	return Standing{Session: s, Queue: queue, Sight: l.Console.Look(ctx, s)}.Unanswered()
}

// Unanswered is [Launcher.Unanswered] for a session that has been surveyed.
func (st Standing) Unanswered() error {
	if len(st.Queue) == 0 && needsPerson(st.Sight) {
		return &NotReadyError{Session: st.Session, Sight: st.Sight}
	}
	return nil
}

// confirm pins a ready agent's conversation. Some agents open a blank one when they cannot find the one asked for.
func (l *Launcher) confirm(ctx context.Context, s session.Session) (session.Session, error) {
	l.Console.Label(ctx, s)
	wanted := s.Conversation()
	found := l.Console.Discover(ctx, []session.Session{s})[0]
	if !wanted.Stored || found.ID == "" || strings.EqualFold(string(found.ID), string(wanted.ID)) {
		return l.Console.Record(ctx, s, found.Discovery)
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
		sight := l.Console.Look(ctx, s)
		screen = sight.Screen
		return sight.Drift != session.AgentExited || strings.Contains(screen, keeper.ExitNotice)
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
