package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
)

// Setup is what makes a new checkout fit to work in.
type Setup struct {
	// Copy names ignored files and folders, by paths or globs from the top of the checkout.
	Copy []string `json:"copy,omitempty"`
	// Command is the user's own shell command, and Path its PATH.
	Command string        `json:"command,omitempty"`
	Path    string        `json:"path,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// shownOutput is how much of the end of a failed set-up command's output its error holds.
const shownOutput = 2000

func (l linked) prepare(ctx context.Context, commit Hash, setup Setup) error {
	if err := l.copyIgnored(ctx, commit, setup.Copy); err != nil {
		return fmt.Errorf("copy the files of worktree_copy to %s: %w", l.path, err)
	}
	if setup.Command == "" {
		return nil
	}
	environ := scrub(l.source.Environ)
	if setup.Path != "" {
		environ = append(environ, "PATH="+setup.Path)
	}
	out, err := proc.Command{
		Argv: proc.Shell(setup.Command), Folder: l.path, Environ: environ, Conditions: l.source.Conditions,
		Timeout: cmp.Or(setup.Timeout, patience),
	}.Run(ctx)
	if err != nil {
		end := strings.ToValidUTF8(string(out[max(0, len(out)-shownOutput):]), "")
		return fmt.Errorf("worktree_setup failed in %s: %w%s", l.path, err, strings.TrimRight("\n"+end, "\n"))
	}
	return nil
}

func (l linked) copyIgnored(ctx context.Context, commit Hash, patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ":(glob,exclude)**/.mam/**"}
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) {
			return fmt.Errorf("%q is not a path inside the repository", pattern)
		}
		args = append(args, ":(glob)"+filepath.Clean(pattern), ":(glob)"+filepath.Join(pattern, "**"))
	}
	paths, err := l.source.git().list(ctx, args...)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	err = l.git().entries(ctx, commit, func(tracked entry) error {
		delete(wanted, tracked.path)
		return nil
	})
	if err != nil {
		return err
	}
	to, err := os.OpenRoot(l.path)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, path := range paths {
		if !wanted[path] {
			continue
		}
		if err := cmp.Or(context.Cause(ctx), copyFile(l.source.Dir, to, path)); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies a file with its mode and time, or a link as a link.
func copyFile(source string, to *os.Root, path string) error {
	from := filepath.Join(source, path)
	info, err := os.Lstat(from)
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return err
	}
	if dir := filepath.Dir(path); dir != "." {
		made, err := reach(to.Name(), filepath.Join(to.Name(), dir), (*nofollow.Dir).MakeInside)
		if err != nil {
			return err
		}
		made.Close()
	}
	if had, err := to.Lstat(path); err == nil && had.Mode() == info.Mode() && had.Size() == info.Size() &&
		had.ModTime().Equal(info.ModTime()) {
		return nil
	}
	if err := removeInside(to.Name(), path); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return to.Symlink(target, path)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return to.Chtimes(path, info.ModTime(), info.ModTime())
}
