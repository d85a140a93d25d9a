package backlog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// staff returns the seat's session for a role. It starts a new one unless the agent that has the role is running.
func (s *seat) staff(ctx context.Context, role session.Role) (session.Name, error) {
	name, agent, c := *s.task.Seat.Of(role), *s.task.Playing(role), s.work
	if role == session.Reviewer {
		c = s.review
	}
	if had, err := s.Registry.SessionNamed(ctx, s.Workspace, name); err == nil && had.Spec.Agent == agent && runs(had) {
		return name, nil
	}
	if err := s.sendOff(ctx, name); err != nil {
		return "", err
	}
	// The name is recorded first, so that no crash leaves an agent that nobody stops.
	err := s.update(ctx, func(tx *registry.Tx, t *task.Task) (err error) {
		name, err = freeName(ctx, tx, t.Workspace, fmt.Sprintf("%s-%s", t.ID, role))
		*t.Seat.Of(role) = name
		return err
	})
	if err != nil {
		return "", err
	}
	err = s.startForStep(ctx, c, name, agent)
	switch {
	case err == nil:
		return name, nil
	case errors.Is(err, launch.ErrAccountFull):
		return "", errRecast
	case ctx.Err() != nil:
		return "", err
	}
	return "", s.passOver(ctx, role, agent, err)
}

// startForStep is content with an agent that stops at a dialog: its job waits there, and tells the person of it.
func (s *shop) startForStep(ctx context.Context, c checkout, name session.Name, agent string) error {
	_, err := s.startAgent(ctx, c, launch.Request{
		Name: name, Agent: agent, Roles: []session.Role{session.ForBacklog}, MostOnAccount: s.account(ctx, agent).Most,
	})
	if waiting, notReady := errors.AsType[*launch.NotReadyError](err); notReady && waiting.NeedsPerson() {
		return nil
	}
	return err
}

// sendOff stops some of the seat's sessions, and counts what they have used.
func (s *seat) sendOff(ctx context.Context, names ...session.Name) error {
	if err := s.dismiss(ctx, names...); err != nil {
		return err
	}
	return s.count(ctx, names...)
}

func runs(s session.Session) bool {
	return s.Status == session.Running && s.Run.Agent.Life() != proc.Gone
}

// freeName returns a stem such as t1-creator, or t1-creator-2 and so on if there has been one.
func freeName(ctx context.Context, tx *registry.Tx, workspace, stem string) (session.Name, error) {
	for name, n := session.Name(stem), 2; ; name, n = session.Name(fmt.Sprint(stem, "-", n)), n+1 {
		_, err := tx.SessionNamed(ctx, workspace, name)
		if errors.Is(err, registry.ErrNotFound) {
			return name, nil
		}
		if err != nil {
			return "", err
		}
	}
}

// startAgent starts a session in a checkout, with that checkout's variables.
func (s *shop) startAgent(ctx context.Context, c checkout, req launch.Request) (session.Session, error) {
	launcher := *s.Sessions
	launcher.Caller = slices.Concat(s.Environ, c.recipe.Variables)
	req.Place, req.Permissions = git.Place{Folder: c.Path, Workspace: s.Workspace}, s.orders.Permissions
	return launcher.Create(ctx, req)
}

// Owns reports whether a backlog has started a session: for a task, for the checks before a run, or to plan.
func Owns(state string, s session.Session) bool {
	// A user may give the last two roles too.
	shelf, _ := Shelf(state, s.Workspace)
	helps := slices.Contains(s.Spec.Roles, onTrial) || slices.Contains(s.Spec.Roles, planning)
	return s.OfBacklog() || helps && filepath.Dir(s.Spec.Folder) == shelf
}

// dismiss stops those of some sessions that exist, all at once.
func (b Backlog) dismiss(ctx context.Context, names ...session.Name) error {
	failures := make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() {
			s, err := b.Registry.SessionNamed(ctx, b.Workspace, name)
			if err == nil {
				err = b.close(ctx, s)
			}
			if !errors.Is(err, registry.ErrNotFound) {
				failures[i] = err
			}
		})
	}
	all.Wait()
	return errors.Join(failures...)
}

// close stops a session for good, also one that a person has stopped first.
func (b Backlog) close(ctx context.Context, s session.Session) error {
	stopped, err := b.Sessions.Stop(ctx, s, session.CheckoutReturned)
	if err != nil || stopped.Session.Reason == session.CheckoutReturned {
		return err
	}
	_, err = b.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		now.Reason = session.CheckoutReturned
		return nil
	})
	return err
}
