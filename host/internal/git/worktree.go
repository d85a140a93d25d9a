package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	return errors.Join(os.RemoveAll(filepath.Join(l.private, prepared)), os.RemoveAll(filepath.Join(l.private, filled)))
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
		return errors.Join(err, l.unmark(), l.remove(filepath.Dir(w.Path)))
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

// RemoveWorktree removes a worktree and its branch, unless that could lose work: the error then says why.
// Ignored files go with it. It may be repeated, also after it was killed.
func (r Repo) RemoveWorktree(ctx context.Context, w Worktree) error {
	l, err := r.linked(ctx, w.Path)
	if err != nil {
		return err
	}
	if err := l.claimable(); err != nil {
		return err
	}
	g := r.git()
	tip, err := g.tip(ctx, "refs/heads/"+w.Branch)
	if err == nil && tip != "" {
		err = r.checkMerged(ctx, tip, w.Base, "its branch "+w.Branch)
	}
	if err != nil {
		return err
	}
	if head, err := g.at(l.private, r.Dir).resolve(ctx, "HEAD"); err == nil {
		if err := r.checkMerged(ctx, head, w.Base, "its HEAD"); err != nil {
			return err
		}
	}
	if l.reached(filled) {
		if err := l.checkClean(ctx); err != nil {
			return err
		}
	}
	if err := l.unmark(); err != nil {
		return err
	}
	if err := l.remove(filepath.Dir(w.Path)); err != nil || tip == "" {
		return err
	}
	// git keeps a branch that the user has checked out elsewhere, which is as it should be.
	if err := g.run(ctx, "branch", "--quiet", "-D", w.Branch); !refused(err) {
		return err
	}
	return nil
}

// checkMerged fails if only sessions' branches hold a commit.
func (r Repo) checkMerged(ctx context.Context, commit, base Hash, what string) error {
	own, err := r.git().line(ctx, "rev-list", "--max-count=1", "--ignore-missing", string(commit), "--not", string(base), "HEAD",
		"--exclude="+BranchPrefix+"*", "--branches", "--exclude=*/"+BranchPrefix+"*", "--remotes", "--")
	if err == nil && own != "" {
		err = fmt.Errorf("%s has commits that are not merged, such as %.12s", what, own)
	}
	return err
}

// checkClean fails if the checkout holds anything but commits of its source and ignored files.
func (l linked) checkClean(ctx context.Context) error {
	if private, _ := pointer(l.path, ".git", "gitdir:"); private != l.private {
		return fmt.Errorf("%s is no longer the checkout that mam made", l.path)
	}
	g := l.git()
	status, err := g.list(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=none", "--", ".", ":(glob,exclude)**/.mam/**")
	if err != nil {
		return err
	} else if len(status) > 0 {
		return fmt.Errorf("it has uncommitted or untracked work, such as %q", status[0][3:])
	}
	// The index can be told to overlook a file.
	if changed, err := l.changed(ctx, "HEAD"); err != nil {
		return err
	} else if len(changed) > 0 {
		return fmt.Errorf("it has uncommitted work, such as %q", changed[0])
	}
	others, err := g.list(ctx, "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(others, func(path string) bool { return strings.HasSuffix(path, "/") }); i >= 0 {
		return fmt.Errorf("it holds another git checkout, %q", others[i])
	}
	return l.checkSubmodulesClean(ctx)
}

// checkSubmodulesClean looks for work in submodules, whose repositories go with the checkout.
func (l linked) checkSubmodulesClean(ctx context.Context) error {
	subs, err := l.submodules(ctx, "HEAD")
	if err != nil {
		return err
	}
	stored, _ := os.ReadDir(filepath.Join(l.private, "modules"))
	for _, repository := range stored {
		if !slices.ContainsFunc(subs, func(s linkedSubmodule) bool { return filepath.Base(s.private) == repository.Name() }) {
			return fmt.Errorf("it has a submodule that %s lacks", l.source.Dir)
		}
	}
	for _, sub := range subs {
		if names, _ := os.ReadDir(sub.path); len(names) == 0 && !sub.made() {
			continue
		}
		if err := sub.checkClean(ctx); err != nil {
			return err
		}
		tips, err := sub.git().line(ctx, "rev-list", "--no-walk", "--all")
		if err != nil {
			return err
		}
		for tip := range strings.FieldsSeq(tips) {
			if sub.source.git().run(ctx, "cat-file", "-e", tip) != nil {
				return fmt.Errorf("its submodule %s has commits that %s lacks, such as %.12s", sub.name, sub.source.Dir, tip)
			}
		}
	}
	return nil
}
