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

// Reset makes the checkout if need be, with HEAD detached at head, head's index, and the files of a commit or tree.
// Untracked files go, but for those that a set-up has made. Ignored ones stay, and no branch moves.
func (c *Reusable) Reset(ctx context.Context, head, files Hash) error {
	return c.reset(ctx, head, head, files)
}

// Show resets the checkout to a commit. However sparse it is, it has each file that differs from base.
func (c *Reusable) Show(ctx context.Context, base, commit Hash) error {
	return c.reset(ctx, base, commit, commit)
}

func (c *Reusable) reset(ctx context.Context, base, head, files Hash) error {
	err := c.ensure(ctx, head)
	if err == nil {
		err = c.abandon()
	}
	if err == nil {
		err = c.refill(ctx, base, head, files)
	}
	if err != nil {
		return fmt.Errorf("reset the checkout %s: %w", c.Path, err)
	}
	return nil
}

// ensure makes all of the checkout but its files.
func (c *Reusable) ensure(ctx context.Context, head Hash) error {
	shelf := filepath.Dir(c.Path)
	if err := direct(shelf, c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// git has pruned the private folder, so only the .git file can say whose the checkout is.
	if !c.made() && read(c.Path, ".git") == "gitdir: "+c.private+"\n" {
		if err := os.MkdirAll(c.private, 0o755); err != nil {
			return err
		}
	}
	if err := c.claimable(); err != nil {
		return err
	}
	if vacant(c.Path) || !c.registered() {
		l := c.ledger()
		l.Files, l.Prepared = "", ""
		if err := c.record(l); err != nil {
			return err
		}
	}
	if info, err := os.Lstat(filepath.Join(c.Path, ".git")); err == nil && info.IsDir() && isCheckout(c.Path) {
		if err := c.setAside(".git"); err != nil {
			return err
		}
	}
	if !c.sound() {
		if err := c.unregister(); err != nil {
			return err
		}
		if err := os.MkdirAll(c.private, 0o755); err != nil {
			return err
		}
	}
	return c.attach(ctx, shelf, head)
}

// sound reports whether git can open the private folder.
func (c *Reusable) sound() bool {
	head := strings.TrimSpace(read(c.private, "HEAD"))
	named := strings.HasPrefix(head, "ref: refs/") || len(head) >= 40 && strings.Trim(head, "0123456789abcdef") == ""
	return named && read(c.private, "commondir") != ""
}

func (c *Reusable) refill(ctx context.Context, base, head, files Hash) error {
	l := c.ledger()
	g, err := c.asSparseAsSource(ctx)
	if err != nil {
		return err
	}
	g = g.set("index.sparse=false").indexed(c.ownIndex())
	changes, err := c.survey(ctx, l, files)
	if err != nil {
		return err
	}
	if err := c.clearWay(ctx, changes); err != nil {
		return err
	}
	// Killed from here on, it leaves files of both trees, and evidence against the set-up has gone.
	whole := l.Files != ""
	l.Submodules = l.Submodules || !whole || slices.ContainsFunc(changes, change.submodule)
	l.Files, l.Sparse = "", c.sparse()
	l.notice(slices.Concat(c.edited(changes, l.at), c.written(l.Made, l.at)))
	if err := c.record(l); err != nil {
		return err
	}
	if err := g.run(ctx, "read-tree", "--reset", "-u", string(files)); err != nil {
		return err
	}
	if l.Sparse {
		if err := c.trusted().reveal(ctx, base, files); err != nil {
			return err
		}
	}
	if err := c.sweep(ctx, &l); err != nil {
		return err
	}
	l.Files = files
	links, err := c.links(ctx, l)
	if err != nil {
		return err
	}
	l.Submodules = len(links) > 0
	if err := c.fillSubmodules(ctx, c.borrowed(links)); err != nil {
		return err
	}
	if err := c.present(ctx, head, files); err != nil {
		return err
	}
	return c.record(l)
}

// survey returns the tracked files that stand otherwise than in a tree, or have been touched since the last Reset.
func (c *Reusable) survey(ctx context.Context, l ledger, files Hash) ([]change, error) {
	// Only the holder of the claim takes this lock.
	if err := discard(c.ownIndex() + ".lock"); err != nil {
		return nil, err
	}
	g := c.trusted()
	survey := func() ([]change, error) {
		if err := c.unskip(ctx, g, l); err != nil {
			return nil, err
		}
		return g.differences(ctx, "diff-index", "--ignore-submodules=dirty", string(files), "--")
	}
	changes, err := survey()
	if !refused(err) || !refused(g.run(ctx, "ls-files", "--", ".git")) {
		return changes, err
	}
	// The index is damaged, as after a loss of power.
	if err := discard(c.ownIndex()); err != nil {
		return nil, err
	}
	return survey()
}

// unskip makes an index heed the files that have been written outside a sparse checkout's cone.
func (c *Reusable) unskip(ctx context.Context, g runner, l ledger) error {
	if !l.Sparse {
		return nil
	}
	outside, err := g.skipped(ctx)
	if err != nil {
		return err
	}
	var written []string
	for path := range outside {
		if _, err := os.Lstat(filepath.Join(c.Path, path)); err == nil {
			written = append(written, path)
		}
	}
	return g.feed(ctx, written, "update-index", "--no-skip-worktree")
}

// present gives the agent its HEAD and its index.
func (c *Reusable) present(ctx context.Context, head, files Hash) error {
	if err := copyIndex(c.ownIndex(), filepath.Join(c.private, "index")); err != nil {
		return err
	}
	if head != files {
		if err := c.git().run(ctx, "read-tree", "--reset", string(head)); err != nil {
			return err
		}
	}
	if read(c.private, "HEAD") == string(head)+"\n" {
		return nil
	}
	return c.git().run(ctx, "update-ref", "--no-deref", "HEAD", string(head))
}
