package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"mam.local/mam/host/internal/git"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/registry"
	"mam.local/mam/host/internal/session"
)

// Named finds a workspace's session. That may be one that was started before the workspace was moved here.
func (l *Launcher) Named(ctx context.Context, workspace string, name session.Name) (session.Session, error) {
	s, missing := l.Registry.SessionNamed(ctx, workspace, name)
	if !errors.Is(missing, registry.ErrNotFound) {
		return s, missing
	}
	moved, err := l.MovedTo(ctx, workspace)
	if err != nil {
		return s, err
	}
	i := slices.IndexFunc(moved, func(s session.Session) bool { return s.Name == name })
	if i < 0 {
		return s, missing
	}
	return moved[i], nil
}

// MovedTo lists the sessions that are registered under a former path of this workspace. Either that
// path has become a link to it, or a live agent's own folder has gone along with the move.
func (l *Launcher) MovedTo(ctx context.Context, workspace string) ([]session.Session, error) {
	all, err := l.Registry.Sessions(ctx, registry.Everywhere)
	within := func(folder string) bool {
		place, err := git.Locate(folder)
		return folder != "" && err == nil && place.Workspace == workspace
	}
	return slices.DeleteFunc(all, func(s session.Session) bool {
		switch {
		case s.Workspace == workspace:
			return true
		case within(s.Workspace):
			return false
		case s.Run.Agent.Life() == proc.Gone || !folderMissing(s):
			return true
		}
		pid := s.Run.Agent.PID
		return !within(proc.Held(ctx, []int{pid})[pid].Folder)
	}), err
}

// folderMissing reports whether a session's workspace or folder has been moved or removed.
// A resting session's worktree is made again when it resumes.
func folderMissing(s session.Session) bool {
	gone := func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	return gone(s.Workspace) || gone(s.Spec.Folder) && (!s.AtRest() || !s.Spec.HasWorktree())
}
