// Package team owns a workspace's team: writing its first mam.yaml, bringing its members up
// together, picking a loop's among them, and stopping them.
package team

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Team is the sessions that a workspace's file asks for.
type Team struct {
	launcher *launch.Launcher
	members  []launch.Request
}

// Action is what was done with a member.
type Action string

// The actions.
const (
	Created        Action = "created"
	Resumed        Action = "resumed"
	AlreadyRunning Action = "already_running"
	Stopped        Action = "stopped"
	NotRunning     Action = "not_running"
)

// Outcome is what became of one member. With an error, its action is the one that was tried.
type Outcome struct {
	Name    session.Name
	Session session.Session
	Action  Action
	// Differences say how an existing session is not what was asked for.
	Differences []string
	// Jobs were still open when the member was stopped.
	Jobs []job.Job
	// Shared are the servers that its stop has left running.
	Shared []proc.Info
	Err    error
}

// Of returns a workspace's team.
func Of(l *launch.Launcher, place git.Place) (Team, error) {
	members, err := Members(l.Config, place.Holder(config.WorkspaceFile))
	for i := range members {
		members[i].Place = git.Place{Folder: place.Home(), Workspace: place.Workspace}
	}
	return Team{l, members}, err
}

// Members checks a workspace's team. Its members work at the top of the workspace, wherever in it mam is run.
func Members(cfg config.Config, workspace string) (members []launch.Request, err error) {
	file := filepath.Join(workspace, config.WorkspaceFile)
	if cfg.TeamErr != nil {
		return nil, cfg.TeamErr
	}
	if len(cfg.Team) == 0 {
		return nil, fmt.Errorf("there is no team in %s: `mam init` writes one, or shows what to add", file)
	}
	for i, m := range cfg.Team {
		name, badName := session.ParseName(m.Name)
		roles, badRoles := session.ParseRoles(m.Roles)
		if err := errors.Join(badName, badRoles); err != nil {
			return nil, fmt.Errorf("%s: team: member %d: %w", file, i+1, err)
		}
		members = append(members, launch.Request{
			Place: git.Place{Folder: workspace, Workspace: workspace},
			Name:  name, Agent: m.Agent, Roles: roles, Model: m.Model, Worktree: m.Worktree,
			Permissions: sdk.PermissionsAsk,
		})
	}
	return members, nil
}

func (t Team) each(do func(launch.Request) Outcome) []Outcome {
	outcomes := make([]Outcome, len(t.members))
	var all sync.WaitGroup
	for i, m := range t.members {
		all.Go(func() {
			outcomes[i] = do(m)
			outcomes[i].Name = m.Name
		})
	}
	all.Wait()
	return outcomes
}

// Up creates or resumes every member at once.
// With no permissions given, a new member asks and a resumed one keeps its own.
func (t Team) Up(ctx context.Context, permissions sdk.Permissions) []Outcome {
	outcomes := t.each(func(m launch.Request) Outcome { return t.raise(ctx, m, permissions) })
	// Two first starts of one agent can race to set up its home. The loser goes again alone.
	for i, o := range outcomes {
		if o.diedAtStart() && ctx.Err() == nil {
			outcomes[i] = t.raise(ctx, t.members[i], permissions)
		}
	}
	return outcomes
}

func (o Outcome) diedAtStart() bool {
	agent := o.Session.Run.Agent
	return o.Err != nil && o.Action != "" && agent.PID != 0 && agent.Life() == proc.Gone
}

// raise waits its turn behind another command that is starting or stopping the member.
func (t Team) raise(ctx context.Context, m launch.Request, permissions sdk.Permissions) (o Outcome) {
	proc.Poll(ctx, t.launcher.Config.StartTimeout, func() bool {
		o = t.try(ctx, m, permissions)
		return !errors.As(o.Err, new(launch.ContendedError))
	})
	return o
}

func (t Team) try(ctx context.Context, m launch.Request, permissions sdk.Permissions) Outcome {
	o := Outcome{Name: m.Name}
	s, err := t.launcher.Registry.SessionNamed(ctx, m.Place.Workspace, m.Name)
	if errors.Is(err, registry.ErrNotFound) {
		if permissions != "" {
			m.Permissions = permissions
		}
		o.Action = Created
		o.Session, o.Err = t.launcher.Create(ctx, m)
		return o
	}
	if err == nil && permissions != "" && permissions != s.Spec.Permissions {
		s, err = t.permit(ctx, s, permissions)
	}
	o.Err = err
	if err != nil {
		return o
	}
	var how launch.Resumption
	o.Session, how, o.Err = t.launcher.Resume(ctx, s)
	switch how {
	case launch.AlreadyRunning:
		o.Action, o.Err = AlreadyRunning, t.launcher.Unanswered(ctx, o.Session)
	case launch.Reopened, launch.NeverUsed:
		o.Action = Resumed
	}
	o.Differences = differences(s.Spec, m, permissions)
	return o
}

// permit sets the level of a session's next start. A live agent's record stays true to how it was started.
func (t Team) permit(ctx context.Context, s session.Session, level sdk.Permissions) (session.Session, error) {
	if err := t.launcher.Offers(ctx, s, level); err != nil {
		return s, err
	}
	return t.launcher.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		if now.Run.Agent.Life() == proc.Gone && now.Owner.Life() == proc.Gone {
			now.Spec.Permissions = level
		}
		return tx.Unfenced(ctx, registry.SessionFence(now.Workspace, now.Name))
	})
}

func differences(has session.Spec, m launch.Request, permissions sdk.Permissions) []string {
	var found []string
	note := func(what, is, wanted string) {
		if is != wanted {
			found = append(found, fmt.Sprintf("it keeps %s %s, where %s has %s; rename the member to get a new session",
				what, is, config.WorkspaceFile, wanted))
		}
	}
	sorted := func(roles []session.Role) string { return fmt.Sprint(slices.Sorted(slices.Values(roles))) }
	note("the agent", has.Agent, m.Agent)
	note("the roles", sorted(has.Roles), sorted(m.Roles))
	note("the model", fmt.Sprintf("%q", has.Model), fmt.Sprintf("%q", m.Model))
	note("worktree:", fmt.Sprint(has.HasWorktree()), fmt.Sprint(m.Worktree))
	if permissions != "" && permissions != has.Permissions {
		found = append(found, fmt.Sprintf("it runs with --permissions %s; for %s, stop it and bring it up again",
			has.Permissions, permissions))
	}
	return found
}

// Sessions returns the members that exist.
func (t Team) Sessions(ctx context.Context) ([]session.Session, error) {
	all, err := t.launcher.Registry.Sessions(ctx, t.members[0].Place.Workspace)
	return slices.DeleteFunc(all, func(s session.Session) bool { return !t.Has(s.Name) }), err
}

// Has reports whether a session is a member.
func (t Team) Has(name session.Name) bool {
	return slices.ContainsFunc(t.members, func(m launch.Request) bool { return m.Name == name })
}

// Down stops every member at once, and keeps each resumable.
func (t Team) Down(ctx context.Context) []Outcome {
	return t.each(func(m launch.Request) Outcome {
		s, err := t.launcher.Named(ctx, m.Place.Workspace, m.Name)
		if errors.Is(err, registry.ErrNotFound) {
			return Outcome{Action: NotRunning}
		}
		if err != nil {
			return Outcome{Err: err}
		}
		stopped, err := t.launcher.Stop(ctx, s, "mam down")
		o := Outcome{Session: stopped.Session, Action: Stopped, Jobs: stopped.Jobs, Shared: stopped.Shared, Err: err}
		if stopped.Already {
			o.Action = NotRunning
		}
		return o
	})
}
