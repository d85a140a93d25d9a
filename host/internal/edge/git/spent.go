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

// RemoveWorktree removes a worktree and its branch, unless that could lose work: the error then says why.
// Ignored files go with it. It may be repeated, also after it was killed.
func (r Repo) RemoveWorktree(ctx context.Context, w Worktree) error {
	l, tip, err := r.spent(ctx, w)
	if err != nil {
		return err
	}
	g := r.git()
	if err := l.remove(ctx, filepath.Dir(w.Path)); err != nil || tip == "" {
		return err
	}
	// git keeps a branch that the user has checked out elsewhere, which is as it should be.
	if err := g.run(ctx, "branch", "--quiet", "-D", w.Branch); !refused(err) {
		return err
	}
	return nil
}

// CheckRemovable returns the error with which RemoveWorktree would refuse now. It changes nothing.
func (r Repo) CheckRemovable(ctx context.Context, w Worktree) error {
	l, _, err := r.spent(ctx, w)
	if err != nil {
		return err
	}
	return l.checkUnobstructed(ctx)
}

// spent returns a worktree and its branch's tip, unless either holds work.
func (r Repo) spent(ctx context.Context, w Worktree) (linked, Hash, error) {
	l, err := r.linked(ctx, w.Path)
	if err != nil {
		return l, "", err
	}
	if err := l.claimable(); err != nil {
		return l, "", err
	}
	g := r.git()
	tip, err := g.tip(ctx, "refs/heads/"+w.Branch)
	if err == nil && tip != "" {
		err = r.checkMerged(ctx, tip, w.Base, "its branch "+w.Branch)
	}
	if err != nil {
		return l, "", err
	}
	if head, err := g.at(l.private, r.Dir).resolve(ctx, "HEAD"); err == nil {
		if err := r.checkMerged(ctx, head, w.Base, "its HEAD"); err != nil {
			return l, "", err
		}
	} else if !refused(err) {
		return l, "", err
	}
	if l.reached(filled) {
		if err := l.checkClean(ctx); err != nil {
			return l, "", err
		}
	} else if err := l.checkVanished(ctx); err != nil {
		return l, "", err
	}
	return l, tip, nil
}

// checkVanished fails if the checkout has gone from its place, perhaps by `mv`, and its private folder may hold work.
func (l linked) checkVanished(ctx context.Context) error {
	_, unfilled := os.Lstat(filepath.Join(l.private, filled))
	if errors.Is(unfilled, fs.ErrNotExist) || !vacant(l.aside()) {
		return nil
	}
	staged := l.source.git().at(l.private, l.source.Dir).run(ctx, "diff-index", "--cached", "--quiet", "HEAD") != nil
	if staged || unfinished(l.private) != "" || !vacant(filepath.Join(l.private, "modules")) {
		return errors.New("it is no longer there, and git still keeps its submodules or staged work: " +
			"run `git worktree repair` in it if you have moved it, or `git worktree prune` if you have deleted it")
	}
	return nil
}

// checkMerged fails if only sessions' branches hold a commit.
func (r Repo) checkMerged(ctx context.Context, commit, base Hash, what string) error {
	own, err := r.git().line(ctx, "rev-list", "--max-count=1", "--ignore-missing", string(commit),
		"--not", string(base), "HEAD",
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
	if operation := unfinished(l.private); operation != "" {
		return fmt.Errorf("it is in the middle of a git %s", operation)
	}
	g := l.git()
	status, err := g.list(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=none")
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
	links, err := g.gitlinks(ctx, "HEAD")
	if err != nil {
		return err
	}
	for _, link := range links {
		if l.source.at(l.path).strays(link.path) {
			return fmt.Errorf("it has files in %q, a submodule that is not checked out", link.path)
		}
	}
	return l.checkSubmodulesClean(ctx)
}

// checkSubmodulesClean looks for work in submodules, whose repositories go with the checkout.
func (l linked) checkSubmodulesClean(ctx context.Context) error {
	subs, err := l.submodules(ctx, "HEAD")
	if err != nil {
		return err
	}
	stored, err := os.ReadDir(filepath.Join(l.private, "modules"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, repository := range stored {
		if !slices.ContainsFunc(subs, func(s linkedSubmodule) bool {
			return filepath.Base(s.private) == repository.Name()
		}) {
			return fmt.Errorf("it has a submodule that %s lacks", l.source.Dir)
		}
	}
	for _, sub := range subs {
		if vacant(sub.path) && !sub.made() {
			continue
		}
		if !vacant(filepath.Join(sub.private, "worktrees")) {
			return fmt.Errorf("its submodule %s has worktrees of its own", sub.name)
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
				return fmt.Errorf("its submodule %s has commits that %s lacks, such as %.12s",
					sub.name, sub.source.Dir, tip)
			}
		}
	}
	return nil
}
