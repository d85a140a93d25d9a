package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/keeper"
	"mam.local/mam/host/internal/pane"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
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
}

// Stop ends a session's processes and keeps it resumable. It may be repeated, also after it was killed.
func (l *Launcher) Stop(ctx context.Context, s session.Session, reason string) (Stopped, error) {
	s, err := l.markStopping(ctx, s)
	if err != nil || s.Status == session.Stopped {
		return Stopped{Session: s, Already: true}, err
	}
	// Half a stop helps nobody, and every step is bounded.
	ctx = context.WithoutCancel(ctx)
	if s.Run.Agent.PID != 0 {
		if s, err = l.Console.Pin(ctx, s); err != nil {
			l.Log.Warn("the conversation could not be checked, so the last one seen stays recorded", "session", s.Name, "error", err)
		}
	}
	jobs, err := l.Abandon(ctx, s)
	if err != nil {
		return Stopped{}, err
	}
	// Where orphans are not adopted, they can be found only while their parents live.
	family, err := familyOf(s)
	if err != nil {
		return Stopped{}, err
	}
	if l.askToExit(ctx, s) {
		proc.Await(ctx, exitWait, s.Run.Agent)
	}
	if err := l.clear(ctx, s, family); err != nil {
		return Stopped{}, err
	}
	s, err = l.rest(ctx, s, session.Stopped, reason)
	return Stopped{Session: s, Jobs: jobs}, err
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
	if err = errors.Join(err, context.Cause(ctx)); err != nil || s.Status == session.Stopped {
		return s, err
	}
	return l.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		if now.Status != session.Stopped {
			now.Become(session.Stopping, now.Reason, time.Now().UTC())
			now.Owner = self
		}
		return tx.Unfenced(ctx, fence)
	})
}

// askToExit types the agent's own exit command, and reports whether it did. It
// types nothing at a dialog or into a person's draft; a signal follows instead.
func (l *Launcher) askToExit(ctx context.Context, s session.Session) bool {
	if s.Run.Agent.Life() != proc.Alive || len(s.Run.Keys.Exit) == 0 {
		return false
	}
	var glance pane.Glance
	settled := func() bool {
		glance = l.Console.Glance(ctx, s)
		return !glance.Busy()
	}
	// An agent that has just reported is writing its last message, which belongs in the conversation.
	if !proc.Poll(ctx, settleWait, settled) && l.Console.Interrupt(ctx, s, glance) == nil {
		proc.Poll(ctx, settleWait, settled)
	}
	if l.Console.ClearOwnLine(ctx, s, glance) == nil {
		glance = l.Console.Glance(ctx, s)
	}
	return l.Console.Strike(ctx, s, glance, s.Run.Keys.Exit, session.Sight.Ready) == nil
}

func familyOf(s session.Session) ([]proc.ID, error) {
	table, err := proc.Scan()
	family := keeper.IDs(slices.Concat(keeper.Family(table, s.Run.Keeper), keeper.Family(table, s.Run.Agent)))
	return slices.DeleteFunc(family, func(id proc.ID) bool { return id == s.Run.Keeper }), err
}

// clear ends a run's processes, with any that were known earlier, and closes its pane.
// It works with no multiplexer: a pane closes when its keeper ends.
func (l *Launcher) clear(ctx context.Context, s session.Session, known []proc.ID) error {
	if s.Run.Agent.Life() == proc.Unknown {
		return fmt.Errorf("the agent of %s (pid %d) cannot be seen from here: run mam where the session was started", s.Name, s.Run.Agent.PID)
	}
	// A process may start another while it is being ended.
	for grace, round := signalWait, 0; ; grace, round = 0, round+1 {
		family, err := familyOf(s)
		if err != nil {
			return err
		}
		left := proc.Await(ctx, 0, slices.Concat(family, known)...)
		if len(left) == 0 {
			break
		}
		if round == 3 {
			return fmt.Errorf("process %d of %s outlives SIGKILL: end it by hand, and stop the session again", left[0].PID, s.Name)
		}
		proc.End(ctx, grace, left...)
	}
	if left := proc.End(ctx, signalWait, s.Run.Keeper); len(left) > 0 {
		return fmt.Errorf("the keeper of %s (pid %d) outlives SIGKILL: end it by hand, and stop the session again", s.Name, left[0].PID)
	}
	if s.Run.Keeper.PID != 0 { // an adopted agent's pane is the user's
		if err := pane.Mux(s).Close(ctx, s.Run.Pane); err != nil {
			l.Log.Debug("close a pane", "session", s.Name, "error", err)
		}
	}
	keeper.RemoveDir(s.Run.Dir)
	return nil
}

// retire ends a run that did not come up as it should.
func (l *Launcher) retire(ctx context.Context, s session.Session, status session.Status, reason string) error {
	ctx = context.WithoutCancel(ctx)
	if err := l.clear(ctx, s, nil); err != nil {
		return err
	}
	_, err := l.rest(ctx, s, status, reason)
	return err
}

// rest records that a session has no process, unless another command has taken it over.
func (l *Launcher) rest(ctx context.Context, s session.Session, status session.Status, reason string) (session.Session, error) {
	return l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Owner == s.Owner && (now.Owner.PID != 0 || now.Run.Agent == s.Run.Agent) {
			now.Become(status, reason, time.Now().UTC())
			now.Run = session.Run{Server: now.Run.Server}
		}
		return nil
	})
}
