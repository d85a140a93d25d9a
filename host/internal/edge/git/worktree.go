package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// BranchPrefix begins the name of every session's branch.
const BranchPrefix = "mam/"

// Worktree is a session's own checkout and branch.
type Worktree struct {
	// Path is physical.
	Path   string
	Branch string
	// Base is the commit at which the branch began.
	Base Hash
}

// Files in a worktree's private folder that say how far it was made. Only a filled one can hold anyone's work.
const (
	filled   = "mam-filled"
	prepared = "mam-prepared"
)

func (l linked) reached(stage string) bool {
	_, err := os.Lstat(filepath.Join(l.private, stage))
	_, gone := os.Lstat(l.path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(gone, fs.ErrNotExist)
}

func (l linked) mark(stage string) error {
	return os.WriteFile(filepath.Join(l.private, stage), nil, 0o644)
}

func (l linked) unmark() error {
	return errors.Join(discard(filepath.Join(l.private, prepared)), discard(filepath.Join(l.private, filled)))
}

// Shelf returns the folder below root that holds a workspace's worktrees.
func Shelf(root, workspace string) string {
	return filepath.Join(root, "worktrees", filepath.Base(workspace)+"-"+digest(workspace)[:8])
}

// SessionBranches returns the names of the branches that begin with BranchPrefix, less that.
func (r Repo) SessionBranches(ctx context.Context) ([]string, error) {
	out, err := r.git().line(ctx, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/"+BranchPrefix)
	return strings.Fields(out), err
}

// EnsureWorktree makes what is missing of a worktree, and touches nothing in a whole one.
func (r Repo) EnsureWorktree(ctx context.Context, w Worktree, setup Setup) error {
	l, err := r.linked(ctx, w.Path)
	if err != nil || l.reached(prepared) {
		return err
	}
	fresh := !l.made()
	if !l.reached(filled) {
		err = l.makeOnBranch(ctx, w)
	}
	if err == nil {
		err = l.prepare(ctx, "HEAD", setup)
	}
	if err == nil {
		return l.mark(prepared)
	}
	if fresh && l.made() { // all that it holds came from this call
		return errors.Join(err, l.remove(context.WithoutCancel(ctx), filepath.Dir(w.Path)))
	}
	return err
}

func (l linked) makeOnBranch(ctx context.Context, w Worktree) error {
	g := l.source.git()
	ref, err := g.branchRef(ctx, w.Branch)
	if err != nil {
		return err
	}
	tip, err := g.tip(ctx, ref)
	if err == nil && tip == "" {
		tip, err = w.Base, g.run(ctx, "update-ref", "--no-deref", ref, string(w.Base), "")
	}
	if err != nil {
		return err
	}
	if err := errors.Join(l.unmark(), os.MkdirAll(filepath.Dir(w.Path), 0o700)); err != nil {
		return err
	}
	if err := l.make(ctx, filepath.Dir(w.Path), tip); err != nil {
		return err
	}
	// Unlike a bare change of HEAD, this refuses a branch that is checked out elsewhere.
	if err := l.git().run(ctx, "checkout", "--quiet", w.Branch, "--"); err != nil {
		return err
	}
	return l.mark(filled)
}
