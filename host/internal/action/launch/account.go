package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/session"
)

// Account returns the key of the account that this caller's sessions of an agent use, and the user's cap on it.
func (l *Launcher) Account(ctx context.Context, agent string) (account.Standing, error) {
	name := strings.ToLower(cmp.Or(l.Config.Agent(agent).Account, agent))
	entry := l.Config.Agent(name)
	description, err := describe(ctx, l.Plugins, l.Config, name)
	home := adapter.Vars(description, entry.Over(l.Caller), "/")
	// Some of what tells one account from another may be secret.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%q", entry.Plugin, entry.Command, entry.Args, entry.Env, home))
	return account.Standing{Key: account.Key(fmt.Sprintf("%.12x", digest)), Most: entry.MaxSessions}, err
}

// ErrAccountFull refuses a session that would pass [Request.MostOnAccount].
var ErrAccountFull = errors.New("its account has all the sessions that it may")

func checkRoom(ctx context.Context, tx *registry.Tx, req Request, s session.Session) error {
	if req.MostOnAccount == 0 {
		return nil
	}
	open, err := tx.SessionsOn(ctx, s.Spec.Account)
	if err == nil && open >= req.MostOnAccount {
		return ErrAccountFull
	}
	return err
}
