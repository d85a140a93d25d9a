package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/pane"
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

// clear ends a run's processes, and closes its pane.
func (l *Launcher) clear(ctx context.Context, s session.Session) error {
	work, err := proc.WorkOf(s.Run.Keeper, s.Run.Agent)
	if err == nil {
		_, err = l.clearWork(ctx, s, work)
	}
	return err
}

// clearWork is clear, given what was seen of the run's work earlier. It returns the servers that it has left.
// It works with no multiplexer: a pane closes when its keeper ends.
func (l *Launcher) clearWork(ctx context.Context, s session.Session, earlier proc.Work) ([]proc.Info, error) {
	if s.Run.Agent.Life() == proc.Unknown {
		return nil, fmt.Errorf("the agent of %s (pid %d) cannot be seen from here: "+
			"run mam where the session was started", s.Name, s.Run.Agent.PID)
	}
	known := slices.Concat(earlier.Own, []proc.ID{s.Run.Agent}, l.hosted(ctx, s, earlier.Shared))
	shared, err := proc.EndWork(ctx, signalWait, known, s.Run.Keeper, s.Run.Agent)
	if err != nil {
		return nil, fmt.Errorf("end %s: %w: end it by hand, and stop the session again", s.Name, err)
	}
	if s.Run.Keeper.PID == 0 {
		shared = earlier.Shared
	}
	if len(shared) > 0 {
		// The keeper of an older mam would end them as it leaves.
		s.Run.Keeper.Signal(syscall.SIGKILL)
	}
	if left := proc.End(ctx, signalWait, s.Run.Keeper); len(left) > 0 {
		return nil, fmt.Errorf("the keeper of %s (pid %d) outlives SIGKILL: "+
			"end it by hand, and stop the session again", s.Name, left[0].PID)
	}
	if s.Run.Keeper.PID != 0 { // an adopted agent's pane is the user's
		if err := pane.Mux(s).Close(ctx, s.Run.Pane); err != nil {
			l.Log.Debug("close a pane", "session", s.Name, "error", err)
		}
	}
	keeper.RemoveDir(s.Run.Dir)
	return shared, nil
}

// retire ends a run that did not come up as it should.
func (l *Launcher) retire(ctx context.Context, s session.Session, status session.Status, reason string) error {
	ctx = context.WithoutCancel(ctx)
	if err := l.clear(ctx, s); err != nil {
		return err
	}
	_, err := l.rest(ctx, s, status, reason)
	return err
}

// rest records that a session has no process, unless another command has taken it over.
func (l *Launcher) rest(
	ctx context.Context, s session.Session, status session.Status, reason string,
) (session.Session, error) {
	return l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Owner == s.Owner && (now.Owner.PID != 0 || now.Run.Agent == s.Run.Agent) {
			now.Become(status, reason, time.Now().UTC())
			now.Run = session.Run{Server: now.Run.Server}
		}
		return nil
	})
}
