package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
)

// Setup is what makes a new checkout fit to work in.
type Setup struct {
	// Copy names ignored files and folders, by paths or globs from the top of the checkout.
	Copy []string `json:"copy,omitempty"`
	// Include names more of them, in the syntax of a .gitignore. It is the text of a .worktreeinclude.
	Include string `json:"include,omitempty"`
	// Command is the user's own shell command, and Path its PATH.
	Command string        `json:"command,omitempty"`
	Path    string        `json:"path,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// shownOutput is how much of the end of a failed set-up command's output its error holds.
const shownOutput = 2000

// SetupError is a set-up or teardown command that failed, or did what it must not.
type SetupError struct {
	Err error
	// Output is the end of what the command printed.
	Output string
}

func (e *SetupError) Error() string { return e.Err.Error() + strings.TrimRight("\n"+e.Output, "\n") }

func (e *SetupError) Unwrap() error { return e.Err }

func (l linked) spoiled(changed []string) error {
	return &SetupError{Err: fmt.Errorf("worktree_setup changed the tracked file %s in %s, "+
		"which would void every verdict: make it leave tracked files alone", changed[0], l.path)}
}

func (l linked) prepare(ctx context.Context, commit Hash, setup Setup) error {
	paths, err := l.wanted(ctx, commit, setup)
	if err == nil {
		err = l.copyIn(ctx, paths)
	}
	if err != nil || setup.Command == "" {
		return err
	}
	return l.shell(ctx, "worktree_setup", setup, nil)
}

// shell runs the command of one of the user's settings in the checkout.
func (l linked) shell(ctx context.Context, setting string, setup Setup, variables []string) error {
	environ := scrub(l.source.Environ)
	if setup.Path != "" {
		environ = append(environ, "PATH="+setup.Path)
	}
	out, err := proc.Command{
		Argv: proc.Shell(setup.Command), Folder: l.path, Environ: append(environ, variables...),
		Conditions: l.source.Conditions, Timeout: cmp.Or(setup.Timeout, patience),
	}.Run(ctx)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s failed in %s: %w", setting, l.path, err)
	if ctx.Err() != nil || errors.Is(err, proc.ErrCutShort) {
		return err
	}
	return &SetupError{err, strings.ToValidUTF8(string(out[max(0, len(out)-shownOutput):]), "")}
}

var (
	listOthers  = []string{"ls-files", "-z", "--others", "--exclude-standard"}
	listIgnored = []string{"ls-files", "-z", "--others", "--ignored"}
	notMams     = []string{"--", ":(glob,exclude)**/.mam/**"}
)

// wanted returns the source's ignored files that a set-up names, less those that a commit has.
func (l linked) wanted(ctx context.Context, commit Hash, setup Setup) ([]string, error) {
	named, namedErr := l.source.named(ctx, setup.Copy)
	included, includedErr := l.source.included(ctx, setup.Include)
	if err := cmp.Or(namedErr, includedErr); err != nil {
		return nil, fmt.Errorf("find the files of worktree_copy and .worktreeinclude in %s: %w", l.source.Dir, err)
	}
	wanted := setOf(named, included)
	if len(wanted) == 0 {
		return nil, nil
	}
	err := l.git().entries(ctx, commit, func(tracked entry) error {
		delete(wanted, tracked.path)
		return nil
	}, slices.Concat(named, included)...)
	return slices.Sorted(maps.Keys(wanted)), err
}

func (r Repo) named(ctx context.Context, globs []string) ([]string, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	args := slices.Concat(listIgnored, []string{"--exclude-standard"}, notMams)
	for _, glob := range globs {
		if !filepath.IsLocal(glob) {
			return nil, fmt.Errorf("%q is not a path inside the repository", glob)
		}
		args = append(args, ":(glob)"+filepath.Clean(glob), ":(glob)"+filepath.Join(glob, "**"))
	}
	return r.git().list(ctx, args...)
}

func (r Repo) included(ctx context.Context, rules string) (paths []string, err error) {
	if strings.TrimSpace(rules) == "" {
		return nil, nil
	}
	g := r.git()
	_, dir, err := g.scratch()
	if err != nil {
		return nil, err
	}
	defer dir.discard()
	file := filepath.Join(string(dir), "rules")
	if err := os.WriteFile(file, []byte(rules), 0o600); err != nil {
		return nil, err
	}
	matching, err := g.list(ctx, slices.Concat(listIgnored, []string{"--exclude-from=" + file}, notMams)...)
	if err != nil || len(matching) == 0 {
		return nil, err
	}
	for i, path := range matching {
		matching[i] = "./" + path // or a colon at its start would be magic
	}
	err = g.filter(ctx, records(matching), func(path string) error {
		paths = append(paths, strings.TrimPrefix(path, "./"))
		return nil
	}, "check-ignore", "--no-index", "-z", "--stdin")
	if answeredNo(err) {
		return nil, nil
	}
	return paths, err
}

func (l linked) copyIn(ctx context.Context, paths []string) error {
	to, err := os.OpenRoot(l.path)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, path := range paths {
		if err := cmp.Or(context.Cause(ctx), copyFile(l.source.Dir, to, path)); err != nil {
			return fmt.Errorf("copy the files of worktree_copy to %s: %w", l.path, err)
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
