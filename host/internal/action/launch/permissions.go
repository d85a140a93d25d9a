package launch

import (
	"context"
	"errors"
	"os"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Offers returns the adapter's refusal, if it would not start a session at another level. It starts nothing.
func (l *Launcher) Offers(ctx context.Context, s session.Session, level sdk.Permissions) error {
	s.Spec.Permissions = level
	_, _, err := l.plan(ctx, AsConfigured(l.Config, s), false)
	return err
}

// rootAdvice goes with the last words of an agent that died at start. mam gets round no agent's refusal.
func rootAdvice(spec session.Spec) error {
	if spec.Permissions != sdk.PermissionsFull || os.Geteuid() != 0 {
		return nil
	}
	const advice = "if it refuses --permissions full to root, run mam as an ordinary user, or use --permissions auto"
	return errors.New(advice)
}
