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
	"time"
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
	if err == nil && read(c.private, "HEAD") != string(head)+"\n" {
		err = c.git().run(ctx, "update-ref", "--no-deref", "HEAD", string(head))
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
	_, unindexed := os.Lstat(c.ownIndex())
	if unindexed != nil || l.Files == "" {
		l.Files, l.Submodules = "", true
	}
	if err := c.restore(ctx, &l, files); err != nil {
		return err
	}
	// git leaves an unchanged file as other attributes had it written, unless it knows of no such file.
	if l.Reconvert && unindexed == nil {
		if err := discard(c.ownIndex()); err != nil {
			return err
		}
		if err := c.restore(ctx, &l, files); err != nil {
			return err
		}
	}
	if l.Sparse {
		if err := c.trusted().reveal(ctx, base, files); err != nil {
			return err
		}
	}
	l.Files, l.Reconvert = files, false
	if err := c.restoreSubmodules(ctx, &l); err != nil {
		return err
	}
	if err := c.present(ctx, head, files); err != nil {
		return err
	}
	return c.record(l)
}

// restore makes the files and mam's own index those of a tree.
func (c *Reusable) restore(ctx context.Context, l *ledger, files Hash) error {
	g, err := c.asSparseAsSource(ctx)
	if err != nil {
		return err
	}
	changes, err := c.survey(ctx, l, files)
	if err != nil {
		return err
	}
	was := *l
	l.Files, l.Sparse = "", c.sparse()
	l.Submodules = l.Submodules || slices.ContainsFunc(changes, change.submodule)
	l.notice(slices.Concat(c.edited(changes, l.at), c.written(l.Made, l.at)))
	l.cede(setOf(pathsOf(changes)))
	// The evidence for all that is about to go.
	if err := c.record(*l); err != nil {
		return err
	}
	displaced, err := c.clearWay(ctx, changes)
	if err != nil {
		return err
	}
	patched := false
	if was.Files != "" && !displaced && !was.Sparse && !l.Sparse && !l.Submodules && !l.Reconvert {
		patched, err = c.patch(ctx, was.Files, files, changes)
	}
	if err == nil && !patched {
		err = c.owning(g).run(ctx, "read-tree", "--reset", "-u", string(files))
	}
	if err != nil {
		return err
	}
	if err := c.sweep(ctx, l); err != nil || len(changes) < manyFiles {
		return err
	}
	return c.settle(ctx)
}

// patch does what read-tree would for a few changes, without looking at every file again, and reports whether it did.
func (c *Reusable) patch(ctx context.Context, from, to Hash, changes []change) (bool, error) {
	g := c.trusted()
	moved, err := g.between(ctx, from, to)
	if err != nil || len(changes) >= manyFiles {
		return false, context.Cause(ctx) // the last tree may have been pruned
	}
	if err := g.apply(ctx, moved); err != nil {
		return false, err
	}
	// Of these changes, the old side is the tree's.
	wanted := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.status == "A" })
	if err := g.feed(ctx, pathsOf(wanted), "checkout-index", "--force", "--index"); err != nil || len(moved) == 0 {
		return err == nil, err
	}
	// This renews the index's record of its trees, by which later commands skip what is unchanged.
	return true, g.run(ctx, writeTree...)
}

// manyFiles is where it begins to matter to read them all again.
const manyFiles = 2000

// settle dates the index after the second in which it was written, once that is over. Each
// command would otherwise read all the files of that second, in case they had changed within it.
func (c *Reusable) settle(ctx context.Context) error {
	info, err := os.Stat(c.ownIndex())
	if err != nil {
		return err
	}
	const tick = 20 * time.Millisecond // by which the clock that stamps files may lag
	next := info.ModTime().Truncate(time.Second).Add(time.Second)
	wait := time.Until(next)
	if wait > time.Second {
		return nil // that clock is another machine's
	}
	select {
	case <-time.After(wait + tick):
		return os.Chtimes(c.ownIndex(), next, next)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// restoreSubmodules fills those that the source has. Another is emptied unless it is as a set-up would have left it.
func (c *Reusable) restoreSubmodules(ctx context.Context, l *ledger) error {
	links, err := c.links(ctx, *l)
	if err != nil {
		return err
	}
	l.Submodules = len(links) > 0
	for _, link := range links {
		if _, lent := c.source.submodule(link.path); lent ||
			c.stage(c.trusted()).checkSubmodule(ctx, l.Files, link) == nil {
			continue
		}
		l.Prepared = ""
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := c.evict(ctx, link.path); err != nil {
			return err
		}
		if err := os.Mkdir(filepath.Join(c.Path, link.path), 0o755); err != nil {
			return err
		}
	}
	return c.fillSubmodules(ctx, c.borrowed(links))
}

// survey returns the tracked files that stand otherwise than in a tree, or have been touched since the last Reset.
func (c *Reusable) survey(ctx context.Context, l *ledger, files Hash) ([]change, error) {
	// Only the holder of the claim takes this lock.
	if err := discard(c.ownIndex() + ".lock"); err != nil {
		return nil, err
	}
	g := c.trusted()
	survey := func() ([]change, error) {
		if err := c.unskip(ctx, g, *l); err != nil {
			return nil, err
		}
		return g.differences(ctx, "diff-index", "--ignore-submodules=dirty", string(files), "--")
	}
	changes, err := survey()
	if !refused(err) || !refused(g.run(ctx, "ls-files", "--", ".git")) {
		return changes, err
	}
	// The index is damaged, as after a loss of power.
	l.Files = ""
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

// present gives the agent its index.
func (c *Reusable) present(ctx context.Context, head, files Hash) error {
	if err := copyIndex(c.ownIndex(), filepath.Join(c.private, "index")); err != nil {
		return err
	}
	if head == files {
		return nil
	}
	return c.git().run(ctx, "read-tree", "--reset", string(head))
}
