package launch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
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
		went := folderMissing(s) && within(cmp.Or(s.Run.Keeper.Folder(), s.Run.Agent.Folder()))
		return s.Workspace == workspace || !went && !within(s.Workspace)
	}), err
}

// folderMissing reports whether a session's workspace or folder has been moved, removed or replaced.
func folderMissing(s session.Session) bool {
	_, workspaceErr := os.Stat(s.Workspace)
	named, err := os.Stat(s.Spec.Folder)
	switch {
	case errors.Is(workspaceErr, fs.ErrNotExist):
		return true
	case errors.Is(err, fs.ErrNotExist):
		// A worktree is made when its session starts or resumes.
		return s.Status == session.Running || !s.Spec.HasWorktree()
	case err != nil || s.Status != session.Running:
		return false
	}
	// Unlike its agent, a keeper never leaves the folder.
	kept := s.Run.Keeper.Folder()
	if kept == "" || kept == s.Spec.Folder {
		return false
	}
	actual, err := os.Stat(kept)
	return err != nil || !os.SameFile(actual, named)
}
