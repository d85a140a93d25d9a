package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// CanRenew returns what is already known to keep a session from starting again. It changes nothing.
func (l *Launcher) CanRenew(ctx context.Context, s session.Session) error {
	if _, err := os.Stat(s.Spec.Folder); err != nil {
		return err
	}
	if _, err := ChooseServer(l.Config, s.Run.Server.Kind, l.Caller); err != nil {
		return err
	}
	s.Conversations = nil
	_, _, err := l.plan(ctx, s, false)
	return err
}

// Renew starts a stopped session on a fresh conversation, and has it forget the
// earlier ones. After any error the session is still registered.
func (l *Launcher) Renew(ctx context.Context, s session.Session) (session.Session, error) {
	server, err := ChooseServer(l.Config, s.Run.Server.Kind, l.Caller)
	if err != nil {
		return s, err
	}
	self, err := proc.Self()
	if err != nil {
		return s, err
	}
	s, err = l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Status != session.Stopped {
			return fmt.Errorf("%s is %s, and only a stopped session can start afresh", now.Name, now.Status)
		}
		now.Become(session.Starting, "", time.Now().UTC())
		// Resumed keeps the row if the agent dies while it starts.
		now.Owner, now.Resumed, now.Adopted = self, true, false
		now.Conversations, now.Typed = nil, nil
		return nil
	})
	if err != nil {
		return s, err
	}
	s, err = l.start(ctx, s, server, false)
	if err != nil {
		failure := fmt.Errorf("start %s: %w", s.Name, err)
		return s, errors.Join(failure, l.retire(ctx, s, session.Stopped, "it did not start afresh"))
	}
	return l.Await(ctx, s, l.Config.StartTimeout, false)
}
