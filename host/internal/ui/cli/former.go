package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/edge/git"
)

// inFormerWorkspace runs a command that watches or ends work on a workspace whose folder is no more.
// A path at which nothing is registered is a mistake, and gets the error with which it was not found.
func (a *app) inFormerWorkspace(cmd *cobra.Command, notFound error, run runner, args []string) error {
	path, err := filepath.Abs(a.workspace)
	if err != nil || !errors.Is(notFound, fs.ErrNotExist) || !slices.Contains(rescuing, cmd.Name()) {
		return notFound
	}
	path = physical(path)
	former := git.Place{Folder: path, Workspace: path}
	return a.settled(cmd, former, args, func(ctx context.Context, args []string) error {
		if err := a.Connect(ctx); err != nil {
			return err
		}
		names, err := a.Registry.SessionNames(ctx, path)
		if err != nil || len(names) == 0 {
			return errors.Join(err, notFound)
		}
		return run(ctx, args)
	})
}

// physical resolves the links in as much of a path as exists.
func physical(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}
