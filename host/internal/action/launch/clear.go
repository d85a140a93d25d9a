package launch

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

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
