package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Request is a session to create.
type Request struct {
	Place git.Place
	// Name is empty for the default.
	Name        session.Name
	Agent       string
	Roles       []session.Role
	Model       string
	Permissions sdk.Permissions
	Args        []string
	// Worktree asks for a branch and a checkout of the session's own.
	Worktree bool
	// MostOnAccount, if set, is how many sessions the backlogs may have on the agent's account.
	MostOnAccount int
}

// Create starts a session and returns when its agent is ready. After a
// [*NotReadyError] the session stays; after any other error nothing does.
func (l *Launcher) Create(ctx context.Context, req Request) (session.Session, error) {
	spec, err := l.specify(ctx, req, l.Caller)
	if err != nil {
		return session.Session{}, err
	}
	server, err := ChooseServer(l.Config, "", l.Caller)
	if err != nil {
		return session.Session{}, err
	}
	self, err := proc.Self()
	if err != nil {
		return session.Session{}, err
	}
	s, err := l.register(ctx, req, session.Session{Spec: spec, Status: session.Starting, Owner: self})
	if err != nil {
		return session.Session{}, err
	}
	s, err = l.start(ctx, s, server, false)
	if err != nil {
		return s, errors.Join(fmt.Errorf("start %s: %w", s.Name, err), l.discard(ctx, s))
	}
	return l.Await(ctx, s, l.Config.StartTimeout, false)
}

// Specify returns what this caller would start a request from, and starts nothing.
func (l *Launcher) Specify(ctx context.Context, req Request) (session.Spec, error) {
	return l.specify(ctx, req, l.Caller)
}

func (l *Launcher) specify(ctx context.Context, req Request, environ []string) (session.Spec, error) {
	folder := req.Place.Folder
	if !utf8.ValidString(folder) || strings.ContainsFunc(folder, unicode.IsControl) {
		return session.Spec{}, fmt.Errorf("the path %q is not UTF-8 or holds a control character, "+
			"so no brief could name it: rename the folder", folder)
	}
	name := strings.ToLower(req.Agent)
	entry := l.Config.Agent(name)
	description, err := describe(ctx, l.Plugins, l.Config, name)
	if err != nil {
		return session.Spec{}, err
	}
	used, err := l.Account(ctx, name)
	return session.Spec{
		Agent: name, Plugin: entry.Plugin, Roles: req.Roles, Folder: folder, Account: used.Key,
		Model: req.Model, Permissions: req.Permissions, Args: slices.Concat(entry.Args, req.Args),
		Vars: adapter.Vars(description, entry.Over(environ), folder), Options: entry.Options, Command: entry.Command,
	}, err
}

// register names a session and adds it.
func (l *Launcher) register(ctx context.Context, req Request, s session.Session) (session.Session, error) {
	var at site
	if req.Worktree {
		var err error
		at, err = l.chooseSite(ctx, req.Place)
		if err != nil {
			return s, err
		}
	}
	now := time.Now().UTC()
	s.Workspace, s.Name, s.Created, s.Changed = req.Place.Workspace, req.Name, now, now
	err := l.Registry.Update(ctx, func(tx *registry.Tx) error {
		if s.Adopted {
			if err := notYetAdopted(ctx, tx, s); err != nil {
				return err
			}
		}
		if err := tx.Unfenced(ctx, registry.SessionFence(s.Workspace, s.Name)); err != nil {
			return err
		}
		if err := checkRoom(ctx, tx, req, s); err != nil {
			return err
		}
		taken, err := tx.SessionNames(ctx, s.Workspace)
		switch {
		case err != nil:
			return err
		case s.Name == "":
			s.Name = session.DefaultName(s.Spec.Roles, s.Spec.Agent, slices.Concat(taken, at.taken))
		case slices.Contains(taken, s.Name):
			const clash = "this workspace already has a session %s: " +
				"choose another name, or reopen it with `mam resume %[1]s`"
			return ContendedError{fmt.Errorf(clash, s.Name)}
		}
		if err := at.assign(&s); err != nil {
			return err
		}
		return tx.AddSession(ctx, &s)
	})
	return s, err
}

// discard removes a session whose agent never came to hold a conversation.
func (l *Launcher) discard(ctx context.Context, s session.Session) error {
	ctx = context.WithoutCancel(ctx)
	if err := l.clear(ctx, s); err != nil {
		return err
	}
	left := l.dropWorktree(ctx, s)
	return errors.Join(left, l.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.RemoveSession(ctx, s.ID) }))
}
