package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// The bounds of a stop's steps.
const (
	settleWait = 3 * time.Second
	exitWait   = 5 * time.Second
	signalWait = 3 * time.Second
	// turnWait is how long a stop waits for another command that is starting or stopping the session.
	turnWait = 30 * time.Second
)

// Stopped is the outcome of a stop.
type Stopped struct {
	Session session.Session
	// Already is set when there was nothing to stop.
	Already bool
	// Jobs are those that were still open.
	Jobs []job.Job
	// Shared are servers that began under the session and are left running, since others may be using them.
	Shared []proc.Info
}

// Stop ends a session's processes and keeps it resumable. It may be repeated, also after it was killed.
// It ends them even if the registry's disk is full: an agent may be what has filled it.
func (l *Launcher) Stop(ctx context.Context, s session.Session, reason string) (Stopped, error) {
	s, unrecorded := l.markStopping(ctx, s)
	switch {
	case registry.Full(unrecorded) && s.Run.Agent.PID != 0:
	case unrecorded != nil, s.Status == session.Stopped:
		return Stopped{Session: s, Already: true}, unrecorded
	}
	// Half a stop helps nobody, and every step is bounded.
	ctx = context.WithoutCancel(ctx)
	var err error
	if s.Run.Agent.PID != 0 && unrecorded == nil {
		s, err = l.Panes.Pin(ctx, s)
	}
	if err != nil {
		l.Log.Warn("the conversation could not be checked, so the last one seen stays recorded",
			"session", s.Name, "error", err)
	}
	var stopped Stopped
	if unrecorded == nil {
		stopped.Jobs, unrecorded = l.Abandon(ctx, s)
	}
	stopped.Shared, err = l.halt(ctx, s)
	if err != nil {
		return Stopped{}, errors.Join(err, unrecorded)
	}
	if unrecorded == nil {
		stopped.Session, unrecorded = l.rest(ctx, s, session.Stopped, reason)
	}
	if unrecorded != nil {
		return Stopped{}, fmt.Errorf("the agent of %s has been ended, but that could not be recorded: %w\n"+
			"Then finish with: mam stop %[1]s", s.Name, unrecorded)
	}
	return stopped, nil
}

// halt asks an agent to exit, and then clears away whatever is left.
func (l *Launcher) halt(ctx context.Context, s session.Session) (shared []proc.Info, err error) {
	// An adopted agent has no keeper, so what it has started can be found only while it lives.
	work, err := proc.WorkOf(s.Run.Keeper, s.Run.Agent)
	if err != nil {
		return nil, err
	}
	if l.askToExit(ctx, s) {
		proc.Await(ctx, exitWait, s.Run.Agent)
	}
	return l.clearWork(ctx, s, work)
}

func (l *Launcher) markStopping(ctx context.Context, s session.Session) (session.Session, error) {
	self, err := proc.Self()
	if err != nil {
		return s, err
	}
	fence := registry.SessionFence(s.Workspace, s.Name)
	if err := l.Registry.Unfenced(ctx, fence); err != nil {
		return s, err
	}
	proc.Poll(ctx, turnWait, func() bool {
		s, err = l.Registry.Session(ctx, s.ID)
		return err != nil || s.Owner.Life() == proc.Gone
	})
	err = errors.Join(err, context.Cause(ctx))
	if err != nil || s.Status == session.Stopped {
		return s, err
	}
	marked, err := l.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		if now.Status != session.Stopped {
			now.Become(session.Stopping, now.Reason, time.Now().UTC())
			now.Owner = self
		}
		return tx.Unfenced(ctx, fence)
	})
	if err != nil {
		return s, err
	}
	return marked, nil
}

// askToExit types the agent's own exit command, and reports whether it did. It
// types nothing at a dialog or into a person's draft; a signal follows instead.
func (l *Launcher) askToExit(ctx context.Context, s session.Session) bool {
	if s.Run.Agent.Life() != proc.Alive || len(s.Run.Keys.Exit) == 0 {
		return false
	}
	var look session.Look
	settled := func() bool {
		look = l.Panes.Look(ctx, s)
		return !look.Busy()
	}
	// An agent that has just reported is writing its last message, which belongs in the conversation.
	if !proc.Poll(ctx, settleWait, settled) && l.Panes.Interrupt(ctx, s, look) == nil {
		proc.Poll(ctx, settleWait, settled)
	}
	if l.Panes.ClearOwnLine(ctx, s, look) == nil {
		look = l.Panes.Look(ctx, s)
	}
	return l.Panes.Strike(ctx, s, look, s.Run.Keys.Exit, session.Look.Ready) == nil
}
